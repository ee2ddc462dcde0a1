//! `include_dir!` notices edited files, but not new ones.

fn main() {
    println!("cargo::rerun-if-changed=../../sites");
    println!("cargo::rerun-if-changed=../../acceptance");
}
