//! Mouse and keyboard as DevTools commands. Pages get these as trusted events.

use serde_json::{Value, json};

use crate::keys::Key;
use crate::page::Point;

type Commands = Vec<(&'static str, Value)>;

const SHIFT: u8 = 8;

pub fn click(Point { x, y }: Point, clicks: u8) -> Commands {
    let mut events = vec![json!({ "type": "mouseMoved", "x": x, "y": y })];
    for count in 1..=clicks {
        for (kind, buttons) in [("mousePressed", 1), ("mouseReleased", 0)] {
            events.push(
                json!({ "type": kind, "x": x, "y": y, "button": "left", "buttons": buttons, "clickCount": count }),
            );
        }
    }
    events.into_iter().map(|event| ("Input.dispatchMouseEvent", event)).collect()
}

pub fn press(chord: &[Key]) -> Commands {
    let event = |kind: &str, key: &Key, modifiers: u8| json!({ "type": kind, "key": key.name, "code": key.code, "windowsVirtualKeyCode": key.key_code, "modifiers": modifiers });
    let mut events = Vec::new();
    let mut modifiers = 0;
    for key in chord {
        modifiers |= key.modifier_bit();
        let mut down = event("rawKeyDown", key, modifiers);
        match key.text {
            Some(text) if modifiers & !SHIFT == 0 => (down["type"], down["text"]) = ("keyDown".into(), json!(text)),
            // On a Mac the menu bar, not the page, turns this shortcut into a command.
            Some('a') if cfg!(target_os = "macos") => down["commands"] = json!(["selectAll"]),
            _ => {}
        }
        events.push(down);
    }
    for key in chord.iter().rev() {
        modifiers &= !key.modifier_bit();
        events.push(event("keyUp", key, modifiers));
    }
    events.into_iter().map(|event| ("Input.dispatchKeyEvent", event)).collect()
}

pub fn type_text(text: &str) -> Commands {
    let (inserted, last) = super::split_last_key(text);
    let insert = (!inserted.is_empty()).then(|| ("Input.insertText", json!({ "text": inserted })));
    insert.into_iter().chain(press(last.as_slice())).collect()
}
