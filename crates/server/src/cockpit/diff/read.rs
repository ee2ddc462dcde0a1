//! Lays a journal's unified diff out in two columns. Every line of a hunk gets a row.

#[derive(Default)]
pub struct File<'a> {
    pub name: String,
    /// Such as `new file mode 100644`.
    pub notes: Vec<&'a str>,
    pub hunks: Vec<Vec<Row<'a>>>,
}

/// The old line and the new. A change leaves one out if it has no counterpart.
pub struct Row<'a> {
    pub is_change: bool,
    pub sides: [Option<Line<'a>>; 2],
}

#[derive(Clone, Copy)]
pub struct Line<'a> {
    /// `None` in the sketch of a patch that did not apply.
    pub number: Option<usize>,
    pub text: &'a str,
}

#[derive(Default)]
struct Hunk<'a> {
    rows: Vec<Row<'a>>,
    /// The next line's on each side.
    numbers: [Option<usize>; 2],
    /// How many lines each side still has by the `@@` line.
    left: Option<[usize; 2]>,
    /// The first removed line that no added one stands beside yet.
    unpaired: usize,
}

pub fn files(diff: &str) -> Vec<File<'_>> {
    let lines: Vec<&str> = diff.lines().collect();
    let (mut files, mut rest) = (Vec::<File>::new(), &lines[..]);
    while let [line, ..] = rest {
        let has_header = files.last().is_some_and(|file| file.hunks.is_empty() && file.name.starts_with("diff --git"));
        let taken = match (rest, files.last_mut()) {
            ([old, new, ..], last) if starts_file(rest) => {
                let name = name(if new.ends_with("/dev/null") { &old[4..] } else { &new[4..] });
                match last.filter(|file| has_header && file.name.contains(&name)) {
                    Some(file) => file.name = name,
                    None => files.push(File { name, ..File::default() }),
                }
                2
            }
            (_, Some(file)) if line.starts_with("@@") => {
                let (rows, taken) = read_hunk(rest);
                file.hunks.push(rows);
                taken
            }
            (_, Some(file)) if !line.starts_with("diff --git") => {
                file.notes.push(line);
                1
            }
            _ => {
                files.push(File { name: (*line).to_owned(), ..File::default() });
                1
            }
        };
        rest = &rest[taken..];
    }
    files
}

fn starts_file(lines: &[&str]) -> bool {
    matches!(lines, [old, new, hunk, ..] if old.starts_with("--- ") && new.starts_with("+++ ") && hunk.starts_with("@@"))
}

fn name(side: &str) -> String {
    let path = side.trim_end_matches('\t').trim_matches('"');
    path.split_once('/').map_or(path, |(_, path)| path).to_owned()
}

/// Also says how many lines it took.
fn read_hunk<'a>(lines: &[&'a str]) -> (Vec<Row<'a>>, usize) {
    let range = |index: usize| {
        let range = lines[0].split(' ').nth(index)?.get(1..)?;
        let (start, count) = range.split_once(',').unwrap_or((range, "1"));
        start.parse::<usize>().ok().zip(count.parse::<usize>().ok())
    };
    let (old, new) = (range(1), range(2));
    let numbers = [old, new].map(|range| range.map(|(start, _)| start));
    let mut hunk = Hunk { numbers, left: old.zip(new).map(|(old, new)| [old.1, new.1]), ..Hunk::default() };
    let mut taken = 1;
    // The counts come first, or a change from `-- a` to `++ b` could pass for another file's header and go unseen.
    while let Some(line) = lines.get(taken).filter(|line| line.starts_with([' ', '-', '+', '\\']))
        && (hunk.left.is_some_and(|left| left != [0, 0]) || !starts_file(&lines[taken..]))
    {
        hunk.add(line);
        taken += 1;
    }
    (hunk.rows, taken)
}

impl<'a> Hunk<'a> {
    fn add(&mut self, line: &'a str) {
        let (sign, text) = line.split_at(1);
        match sign {
            " " => {
                let sides = [self.next(0, text), self.next(1, text)];
                self.rows.push(Row { is_change: false, sides });
                self.unpaired = self.rows.len();
            }
            "-" => {
                let sides = [self.next(0, text), None];
                self.rows.push(Row { is_change: true, sides });
            }
            "+" => {
                if self.unpaired == self.rows.len() {
                    self.rows.push(Row { is_change: true, sides: [None, None] });
                }
                self.rows[self.unpaired].sides[1] = self.next(1, text);
                self.unpaired += 1;
            }
            _ => {}
        }
    }

    fn next(&mut self, side: usize, text: &'a str) -> Option<Line<'a>> {
        let number = self.numbers[side];
        self.numbers[side] = number.map(|number| number.saturating_add(1));
        self.left.iter_mut().for_each(|left| left[side] = left[side].saturating_sub(1));
        Some(Line { number, text })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn changed_lines_are_paired_and_none_passes_for_a_header() {
        let diff = "diff --git a/q.sql b/q.sql\n--- a/q.sql\n+++ b/q.sql\n@@ -4,2 +4,3 @@\n keep\n--- old\n+new\n+++ more\n\
            @@ -9 +10 @@\n--- a/x\n+++ b/x\n@@ -20 +20,0 @@\n-gone\n\
            diff --git a/n.txt b/n.txt\nnew file mode 100644\n--- /dev/null\n+++ b/n.txt\n@@ -0,0 +1 @@\n+made\n";
        let files = super::files(diff);
        let side = |line: Option<super::Line>| {
            line.map_or("-".to_owned(), |line| format!("{} {}", line.number.unwrap(), line.text))
        };
        let rows = |file: &super::File| {
            file.hunks.iter().flatten().map(|row| row.sides.map(side).join(" | ")).collect::<Vec<_>>()
        };
        assert_eq!(files.iter().map(|file| &file.name).collect::<Vec<_>>(), ["q.sql", "n.txt"]);
        assert_eq!(
            rows(&files[0]),
            ["4 keep | 4 keep", "5 -- old | 5 new", "- | 6 ++ more", "9 -- a/x | 10 ++ b/x", "20 gone | -"]
        );
        assert_eq!((rows(&files[1]), &files[1].notes), (vec!["- | 1 made".to_owned()], &vec!["new file mode 100644"]));
    }
}
