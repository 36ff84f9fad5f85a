//! The table that `api/cli/tests/clusters/cel.rs` puts to a real API server.

use super::{Expression, Json};

const TABLE: &str = include_str!("../answers.txt");

/// The object, and each expression with its answer here.
pub(super) fn table() -> (Json<'static>, Vec<(&'static str, &'static str)>) {
    let mut lines = TABLE.lines().filter(|it| !it.is_empty() && !it.starts_with('#'));
    let object = serde_json::from_str(lines.next().unwrap()).unwrap();
    let rows = lines.map(|line| {
        let mut columns = line.split("  =>  ");
        (columns.next().unwrap(), columns.next().expect(line))
    });
    (object, rows.collect())
}

#[test]
fn each_expression_gives_the_answer_in_the_table() {
    let (object, rows) = table();
    assert!(rows.len() > 500);
    let mut wrong = Vec::new();
    for (source, expected) in rows {
        let (answer, cause) = match Expression::compile(source).map(|it| it.evaluate(&object, "")) {
            Err(cause) => ("refused".into(), cause),
            Ok(Err(cause)) => ("fails".into(), cause),
            Ok(Ok(json)) => {
                let mut text = Vec::new();
                json.write(&mut text);
                (String::from_utf8(text).unwrap(), String::new())
            }
        };
        if answer != expected {
            wrong.push(format!("{source}  =>  {answer}  (not {expected}) {cause}"));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}
