//! Aligned columns, as kubectl prints them.

use unicode_width::UnicodeWidthStr;

const GAP: usize = 3;

/// The first row is the header, and every row has as many cells.
pub(crate) struct Table(Vec<Vec<String>>);

impl Table {
    pub(crate) fn new<const N: usize>(
        header: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Self {
        let rows = std::iter::once(header.map(str::to_owned)).chain(rows);
        Self(rows.map(|row| row.iter().map(|text| cell(text)).collect()).collect())
    }

    /// Drops the column with this heading, unless it is `wanted`.
    pub(crate) fn only_if(mut self, heading: &str, wanted: bool) -> Self {
        if !wanted && let Some(column) = self.0[0].iter().position(|cell| cell == heading) {
            for row in &mut self.0 {
                row.remove(column);
            }
        }
        self
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.len() == 1
    }

    pub(crate) fn render(&self) -> String {
        let width = |column: usize| self.0.iter().map(|row| row[column].width()).max();
        let widths: Vec<usize> = (0..self.0[0].len()).filter_map(width).collect();
        let mut text = String::new();
        for row in &self.0 {
            let mut padding = 0;
            for (cell, width) in row.iter().zip(&widths) {
                text.extend(std::iter::repeat_n(' ', padding));
                text.push_str(cell);
                padding = width - cell.width() + GAP;
            }
            text.push('\n');
        }
        text
    }
}

/// Moves lines that are already escaped under a heading.
pub(crate) fn indent(lines: &str) -> String {
    lines.lines().flat_map(|line| ["  ", line, "\n"]).collect()
}

/// An empty cell would shift the fields that `awk` sees.
fn cell(text: &str) -> String {
    if text.is_empty() { "-".to_owned() } else { escape(text) }
}

/// Makes text that anyone may have chosen safe for a terminal: it can neither start a line, nor
/// move the cursor, nor reorder what follows.
pub(crate) fn escape(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        let is_mark = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}');
        if c.is_control()
            || is_mark
            || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_by_what_a_terminal_shows() {
        let rows = [["日本語", ""], ["a\u{1b}\n", "x"]].map(|row| row.map(str::to_owned));
        let expected = "NAME        B\n日本語      -\na\\u{1b}\\n   x\n";
        assert_eq!(Table::new(["NAME", "B"], rows).render(), expected);
    }
}
