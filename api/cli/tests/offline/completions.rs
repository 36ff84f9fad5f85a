//! `wakegraph completions`

use crate::support::output_of;

#[test]
fn each_shells_script_knows_the_commands_and_their_flags() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = output_of(&["completions", shell]);
        assert!(["subscribe", "assume"].iter().all(|word| script.contains(word)), "{shell}");
    }
}
