//! A container can be configured by its environment alone.

use crate::support::output_of;

#[test]
fn every_flag_of_serve_and_every_global_flag_has_a_variable_named_after_it() {
    for (args, known) in [(&["serve", "-h"][..], "listen"), (&["-h"], "server")] {
        let help = output_of(args);
        let lines = help.lines().filter(|line| line.trim_start().starts_with('-'));
        let flags: Vec<_> = lines
            .map(|line| (line.split("--").nth(1).unwrap().split(' ').next().unwrap(), line))
            .filter(|(flag, _)| !["help", "version"].contains(flag))
            .collect();
        assert!(flags.iter().any(|(flag, _)| *flag == known), "{help}");
        for (flag, line) in flags {
            // The plain name belongs to the clients, whose file holds a token and not hashes.
            let prefix = if (args[0], flag) == ("serve", "token-file") { "SERVE_" } else { "" };
            let name = flag.to_uppercase().replace('-', "_");
            assert!(line.contains(&format!("[env: WAKEGRAPH_{prefix}{name}")), "{line}");
        }
    }
}
