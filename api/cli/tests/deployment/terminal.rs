//! One shell in an empty home directory, with the program under test installed.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::support::{BINARY, until_ok};

/// The address in the manual, which stands for a free port.
const ADDRESS: &str = "http://127.0.0.1:7420";

/// A reader asks these again until the service has caught up.
const QUESTIONS: [&str; 3] = ["wakegraph status", "wakegraph why", "wakegraph dependents"];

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
}

impl Terminal {
    /// Opens it with one more folder of programs, if there is one.
    pub(crate) fn open(programs: Option<&Path>) -> Self {
        let home = tempfile::tempdir().unwrap();
        let screen = File::options().create(true).append(true).open(home.path().join(".screen"));
        let screen = screen.unwrap();
        let system = std::env::var_os("PATH").unwrap();
        let ours = Path::new(BINARY).parent().into_iter().chain(programs).map(Path::to_owned);
        let shell = Command::new("bash")
            .env_clear()
            .env("PATH", std::env::join_paths(ours.chain(std::env::split_paths(&system))).unwrap())
            .env("HOME", home.path())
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
        let mut terminal = Self { home, shell };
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
        let mut start = self.enter(command);
        until_ok(|| {
            let mut printed = self.screen().split_off(start);
            let url = printed.lines().find_map(|line| line.strip_prefix("listening on "));
            if let Some(url) = url.map(str::to_owned) {
                self.enter(&format!("export WAKEGRAPH_SERVER={url}"));
                printed = printed.replace(&url, ADDRESS);
            }
            if agrees(shown, &printed) {
                return Ok(());
            }
            if QUESTIONS.iter().any(|question| command.starts_with(question)) {
                start = self.enter(command);
            }
            Err(format!("$ {command}\n{printed}\nand not\n{}", shown.join("\n")))
        });
    }

    /// Waits for a command to succeed, and gives the place on the screen where its output starts.
    fn enter(&mut self, command: &str) -> usize {
        let (start, file) = (self.screen().len(), self.home.path().join(".status"));
        fs::write(&file, "").unwrap();
        writeln!(self.shell.stdin.as_ref().unwrap(), "{command}\necho $? >~/.status").unwrap();
        let status = until_ok(|| match fs::read_to_string(&file).unwrap() {
            status if status.ends_with('\n') => Ok(status),
            _ => Err(format!("{command} does not end:\n{}", self.screen())),
        });
        assert_eq!(status, "0\n", "{command}:\n{}", self.screen());
        start
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let script = format!("kill -s KILL -- -{}", self.shell.id());
        let _ = Command::new("bash").args(["-c", &script]).status();
        let _ = self.shell.wait();
    }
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
