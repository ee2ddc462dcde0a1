//! Doors onto the engine and its journal. Nothing here decides anything.
