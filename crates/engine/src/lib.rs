//! Trials, the repair loop, challenges, the journal, apply and undo.
