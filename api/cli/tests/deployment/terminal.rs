//! One shell in a home directory that holds only `docs`, with the program under test installed.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::in_repository;
use crate::support::{BINARY, until_ok};

/// The port in the manual, which stands for a free one.
const PORT: &str = "7420";

/// A reader asks these again until the service has caught up.
const QUESTIONS: [&str; 6] = [
    "kubectl get",
    "wakegraph dependents",
    "wakegraph get",
    "wakegraph late",
    "wakegraph status",
    "wakegraph why",
];

/// These exit with 1 if they find something, which is no failure where the page shows what.
const SEARCHES: [&str; 3] = ["wakegraph check", "wakegraph late", "wakegraph lint"];

/// Cargo has built the program already, and is running the tests.
const CARGO: &str = r#"cargo() {
  case "$*" in
    "run --release -- "*) wakegraph "${@:4}" ;;
    test | "install --locked --path api/cli") ;;
    *) return 1 ;;
  esac
}"#;

pub(crate) struct Terminal {
    home: TempDir,
    shell: Child,
    /// Where the last service that it started listens.
    port: String,
}

impl Terminal {
    /// Opens it with one more folder of programs, if there is one.
    pub(crate) fn open(programs: Option<&Path>) -> Self {
        let home = tempfile::tempdir().unwrap();
        symlink(in_repository("docs"), home.path().join("docs")).unwrap();
        let screen = File::options().create(true).append(true).open(home.path().join(".screen"));
        let screen = screen.unwrap();
        let system = std::env::var_os("PATH").unwrap();
        let ours = Path::new(BINARY).parent().into_iter().chain(programs).map(Path::to_owned);
        let shell = Command::new("bash")
            .env_clear()
            .env("PATH", std::env::join_paths(ours.chain(std::env::split_paths(&system))).unwrap())
            .env("HOME", home.path())
            .env("GUIDES", in_repository("api/cli/tests/deployment/guides"))
            .env("KUBECONFIG", home.path().join(".kube/config"))
            .env("WAKEGRAPH_LISTEN", "127.0.0.1:0")
            // Nothing can listen there, so no command reaches a service that this shell did not start.
            .env("WAKEGRAPH_SERVER", "http://127.0.0.1:0")
            .current_dir(home.path())
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(screen.try_clone().unwrap())
            .stderr(screen)
            .spawn()
            .unwrap();
        let mut terminal = Self { home, shell, port: "0".into() };
        terminal.enter(&format!("set -o pipefail\n{CARGO}"));
        terminal
    }

    pub(crate) fn save(&self, name: &str, text: &str) {
        let path = self.home.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// All that the commands have printed.
    pub(crate) fn screen(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.home.path().join(".screen")).unwrap()).into_owned()
    }

    /// Runs a command, which must succeed, and waits until it and the jobs in the background have
    /// printed `shown`.
    pub(crate) fn run(&mut self, command: &str, shown: &[&str]) {
        let is_one_of = |starts: &[&str]| starts.iter().any(|start| command.starts_with(start));
        let worst_status = u8::from(is_one_of(&SEARCHES) && shown != ["…"]);
        let line = with_port(command, PORT, &self.port);
        let (mut start, mut status) = self.enter(&line);
        until_ok(|| {
            let printed = self.screen().split_off(start);
            if let Some(url) = printed.lines().find_map(|it| it.strip_prefix("listening on ")) {
                self.enter(&format!("export WAKEGRAPH_SERVER={url}"));
                self.port = url.rsplit(':').next().unwrap().to_owned();
            }
            let printed = with_port(&printed, &self.port, PORT);
            if status > worst_status {
                assert!(is_one_of(&QUESTIONS), "{command} gave {status}:\n{}", self.screen());
            } else if agrees(shown, &printed) {
                return Ok(());
            }
            let error = format!("$ {command} ({status})\n{printed}\nand not\n{}", shown.join("\n"));
            if is_one_of(&QUESTIONS) {
                (start, status) = self.enter(&line);
            }
            Err(error)
        });
    }

    /// Runs a command that the reader does not see, so the logs of the jobs that it starts must not
    /// appear among the output of later commands.
    pub(crate) fn run_unseen(&mut self, command: &str) {
        self.run(&format!("{{ {command}\n}} 2>>~/.log || {{ cat ~/.log; false; }}"), &["…"]);
    }

    /// Waits for a command to end. Gives the place on the screen where its output starts, and its
    /// exit status.
    fn enter(&mut self, command: &str) -> (usize, u8) {
        let (start, file) = (self.screen().len(), self.home.path().join(".status"));
        fs::write(&file, "").unwrap();
        writeln!(self.shell.stdin.as_ref().unwrap(), "{command}\necho $? >~/.status").unwrap();
        let status = until_ok(|| match fs::read_to_string(&file).unwrap().strip_suffix('\n') {
            Some(status) => Ok(status.parse().unwrap()),
            None => Err(format!("{command} does not end:\n{}", self.screen())),
        });
        (start, status)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let script = format!("kill -s KILL -- -{}", self.shell.id());
        let _ = Command::new("bash").args(["-c", &script]).status();
        let _ = self.shell.wait();
    }
}

fn with_port(text: &str, old: &str, new: &str) -> String {
    ["127.0.0.1", "localhost"].iter().fold(text.to_owned(), |text, host| {
        text.replace(&format!("{host}:{old}"), &format!("{host}:{new}"))
    })
}

/// Whether the lines are the same, in any order, since several processes write them. `…` stands for
/// any text within a line, or on its own for any other lines.
fn agrees(shown: &[&str], printed: &str) -> bool {
    let tidy = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut left: Vec<_> = printed.lines().map(tidy).collect();
    let all_found = shown.iter().filter(|line| **line != "…").all(|line| {
        let pattern = tidy(line);
        left.iter().position(|line| fits(&pattern, line)).map(|at| left.remove(at)).is_some()
    });
    all_found && (left.is_empty() || shown.contains(&"…"))
}

fn fits(pattern: &str, line: &str) -> bool {
    let Some((head, tail)) = pattern.split_once('…') else { return pattern == line };
    line.strip_prefix(head).is_some_and(|rest| {
        (0..=rest.len()).any(|at| rest.get(at..).is_some_and(|rest| fits(tail, rest)))
    })
}

#[test]
fn output_agrees_only_if_no_line_is_missing_or_unannounced() {
    assert!(agrees(&["a  b", "c … e"], "c d e\na b\n"));
    assert!(agrees(&["a", "…"], "a\nb\n"));
    assert!(!agrees(&["a"], "a\nb\n"));
    assert!(!agrees(&["a", "a", "…"], "a\nb\n"));
    assert!(!agrees(&["c … e"], "c d f\n"));
}
