CREATE TABLE tickets (
    id INTEGER PRIMARY KEY,
    subject TEXT NOT NULL,
    email TEXT NOT NULL,
    priority TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'open',
    private INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE files (id INTEGER PRIMARY KEY, name TEXT NOT NULL, content BLOB NOT NULL);

INSERT INTO tickets (subject, email, priority, private) VALUES
    ('Printer jams on floor 2', 'ines@example.com', 'normal', 0),
    ('VPN drops every hour', 'omar@example.com', 'high', 0),
    ('Second monitor flickers', 'lee@example.com', 'low', 0),
    ('Payroll printer password reset', 'hr@example.com', 'high', 1);
