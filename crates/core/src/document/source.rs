//! A file's lines, and places in them.

use std::rc::Rc;

use crate::input::Location;

/// Every step keeps its line, so a whole suite on one line would otherwise cost its size squared.
const MAX_QUOTED_CHARS: usize = 1000;

#[derive(Debug)]
pub struct Source {
    file: String,
    lines: Vec<Vec<char>>,
}

impl Source {
    pub fn new(file: &str, text: &str) -> Rc<Self> {
        Rc::new(Self { file: file.to_owned(), lines: text.lines().map(|line| line.chars().collect()).collect() })
    }
}

/// What pasting from a web page or a chat leaves in a line, unseen or unsuspected.
pub fn paste_damage(line: &str) -> Option<&'static str> {
    if line.trim_start().starts_with("```") {
        return Some("remove the Markdown fence");
    }
    line.contains('\u{a0}').then_some("there is a no-break space here or just above; replace it with an ordinary one")
}

/// Lines and columns count characters, from 0.
#[derive(Debug, Clone)]
pub struct Place {
    source: Rc<Source>,
    line: usize,
    start: usize,
    end: usize,
}

impl Place {
    /// A stretch over several lines is cut at the end of its first; one past the file's end moves onto its last line.
    pub fn new(source: &Rc<Source>, (line, start): (usize, usize), (end_line, end): (usize, usize)) -> Self {
        let last = source.lines.len().saturating_sub(1);
        let chars = source.lines.get(line.min(last)).map_or(&[][..], Vec::as_slice);
        let width = chars.len();
        let start = if line > last { width } else { start.min(width) };
        let end = if end_line == line { end.clamp(start, width) } else { width };
        let end = end - chars[start..end].iter().rev().take_while(|c| **c == ' ').count();
        Self { source: Rc::clone(source), line: line.min(last), start, end }
    }

    /// From here to the end of `last`, or of this line.
    pub fn through(&self, last: &Self) -> Self {
        Self::new(&self.source, (self.line, self.start), (last.line, last.end.max(self.end)))
    }

    fn chars(&self) -> &[char] {
        self.source.lines.get(self.line).map_or(&[], Vec::as_slice)
    }

    /// The character after a `#` that follows this place: what a YAML comment may have swallowed.
    pub fn comment_start(&self) -> Option<char> {
        let mut rest = self.chars()[self.end..].iter().skip_while(|c| matches!(c, ' ' | '\t' | ':'));
        rest.next().filter(|c| **c == '#').and(rest.next().copied())
    }

    pub fn location(&self) -> Location {
        Location {
            file: self.source.file.clone(),
            line: self.line + 1,
            column: self.start + 1,
            length: self.end.min(MAX_QUOTED_CHARS).saturating_sub(self.start).max(1),
            line_text: self.chars().iter().take(MAX_QUOTED_CHARS).collect(),
        }
    }
}
