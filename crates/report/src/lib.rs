//! Terminal, JSON, JUnit and HTML output, folded from events.
