//! What a page of the manual tells its reader to do.
//!
//! | Block | Is |
//! |---|---|
//! | `sh` | Commands, which must succeed. A line that ends in `\` continues. |
//! | `console` | Commands after `$ `, each with what it prints. |
//! | `text` | A part of what has been printed. |
//! | `yaml` | The file that its first line names. |
//! | `go`, `rust` | Code from a guide to controllers, which has tests of its own. |
//!
//! | Comment | Means |
//! |---|---|
//! | `<!-- run: COMMAND -->` | A hidden command, which stands in for the reader's cluster or files. |
//! | `<!-- tested in PATH -->` | That test takes care of the next block. |
//! | `<!-- not run: REASON -->` | CI cannot run the next block. |

#[derive(Debug, PartialEq)]
pub(crate) enum Step {
    Run { command: String, shown: Vec<String> },
    Hidden(String),
    Printed(String),
    Save { name: String, text: String },
    Code(String),
    TestedIn(String),
    NotRun { commands: usize },
}

impl Step {
    /// Only the suite that has a cluster installs kubectl and Helm.
    pub(crate) fn needs_cluster(&self) -> bool {
        let (Self::Run { command, .. } | Self::Hidden(command)) = self else { return false };
        ["kubectl ", "helm ", "--kubeconfig"].iter().any(|word| command.contains(word))
    }
}

pub(crate) fn parse(page: &str) -> Result<Vec<Step>, String> {
    let (mut steps, mut lines, mut excuse) = (Vec::new(), page.lines(), None);
    while let Some(line) = lines.next() {
        if let Some(comment) = line.strip_prefix("<!-- ").and_then(|it| it.strip_suffix(" -->")) {
            match comment.strip_prefix("run: ") {
                Some(command) => steps.push(Step::Hidden(command.into())),
                None => excuse = Some(comment),
            }
        } else if let Some(language) = line.strip_prefix("```") {
            let body = lines.by_ref().take_while(|line| *line != "```");
            let body = String::from_iter(body.flat_map(|line| [line, "\n"]));
            match excuse.take() {
                Some(comment) => steps.push(excused(comment, language, &body)?),
                None => steps.extend(block(language, &body)?),
            }
        } else if line.trim_start().starts_with("```") {
            return Err("a block is indented, so nothing checks it".into());
        } else if excuse.is_some() && !line.is_empty() {
            break;
        }
    }
    excuse.map_or(Ok(steps), |comment| Err(format!("no block follows {comment:?}")))
}

fn excused(comment: &str, language: &str, body: &str) -> Result<Step, String> {
    if let Some(test) = comment.strip_prefix("tested in ") {
        Ok(Step::TestedIn(test.into()))
    } else if comment.starts_with("not run: ") {
        Ok(Step::NotRun { commands: block(language, body).map_or(1, |steps| steps.len()) })
    } else {
        Err(format!("the comment {comment:?} means nothing"))
    }
}

fn block(language: &str, body: &str) -> Result<Vec<Step>, String> {
    let run = |command: &str, shown: Vec<&str>| Step::Run {
        command: command.into(),
        shown: shown.into_iter().map(String::from).collect(),
    };
    let joined = format!("\n{}", body.replace("\\\n", ""));
    Ok(match language {
        "sh" => joined.lines().filter(|it| !it.is_empty()).map(|it| run(it, vec!["…"])).collect(),
        "console" if body.starts_with("$ ") => {
            let steps = joined.split("\n$ ").skip(1).map(str::lines);
            steps.map(|mut lines| run(lines.next().unwrap_or_default(), lines.collect())).collect()
        }
        "text" => vec![Step::Printed(body.into())],
        "yaml" => {
            let name = body.lines().next().and_then(|line| line.strip_prefix("# "));
            let name = name.ok_or_else(|| format!("this block does not name its file:\n{body}"))?;
            vec![Step::Save { name: name.into(), text: body.into() }]
        }
        "go" | "rust" => vec![Step::Code(body.into())],
        _ => return Err(format!("nothing checks this block of {language:?}:\n{body}")),
    })
}

#[test]
fn a_comment_excuses_only_the_block_after_it() {
    let page = "<!-- not run: no Docker -->\n```sh\na \\\n b\nc\n```\n```console\n$ d\ne\n```";
    let run = Step::Run { command: "d".into(), shown: vec!["e".into()] };
    assert_eq!(parse(page).unwrap(), [Step::NotRun { commands: 2 }, run]);
}

#[test]
fn a_block_that_would_go_unchecked_is_refused() {
    for page in [
        "```\na\n```",
        "```console\na\n```",
        "```yaml\na: b\n```",
        "- item\n  ```sh\n  a\n  ```",
        "<!-- skip -->\n```sh\na\n```",
        "<!-- not run: no Docker -->\nText.\n```sh\na\n```",
    ] {
        assert!(parse(page).is_err(), "{page}");
    }
}
