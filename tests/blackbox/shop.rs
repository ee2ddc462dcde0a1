//! The shop's race: the server has to mend it, and a disabled button does not.

use serde_json::Value;

use crate::support::{Edit, Workspace, project_root, statuses};

const UNIQUE_CART: Edit =
    ("store.py", "cart INTEGER NOT NULL REFERENCES carts,\n", "cart INTEGER NOT NULL UNIQUE REFERENCES carts,\n");

pub fn racing_shop() -> Workspace {
    let workspace = Workspace::sample("shop", &["double-order"]);
    // Counts settle at once, and every run of the race would wait the whole time-out for another.
    workspace.replace("acceptance/journeys.yaml", "count: 1 }", "count: 1, timeout: 2s }");
    workspace
}

/// The planted fault, taken back.
pub fn constraint_with_handling() -> Value {
    let fault = std::fs::read(project_root().join("sites/shop-faults/double-order.json")).unwrap();
    let insert = &serde_json::from_slice::<Value>(&fault).unwrap()["edits"][1];
    crate::support::patch(&[
        UNIQUE_CART,
        ("store.py", insert["replace"].as_str().unwrap(), insert["find"].as_str().unwrap()),
    ])
}

#[test]
fn a_uniqueness_constraint_with_error_handling_is_verified() {
    let workspace = racing_shop();
    workspace.write("../fix.json", constraint_with_handling().to_string());
    let ran = workspace.run(&["verify", "--patch", "../fix.json"]);
    assert_eq!(statuses(&ran.ends("verified", 0).json["baseline"]), ["passed", "passed", "failed"]);
}

#[test]
fn disabling_the_button_is_not() {
    let disabled = "action=\"/checkout\" onsubmit=\"this.querySelector('button').disabled = true\"";
    let ran = racing_shop().verify(&[("templates/cart.html", "action=\"/checkout\"", disabled)], &[]);
    assert_eq!(statuses(&ran.ends("not_fixed", 1).attempts()[0]["candidate"]), ["passed", "passed", "failed"]);
}
