//! Writes `docs/commands.md` from the arguments, and checks that it is up to date.

use clap::{Arg, Command};

use crate::args::{self, FILES};

const HEAD: &str = "\
# Commands

<!-- Generated from crates/cli/src/args.rs. To refresh it: UPDATE_DOCS=1 cargo test -p eksctl-cli reference -->

Results go to standard output. Errors and progress go to standard error, as plain lines when there is no terminal.
`NO_COLOR` turns colour off. Credentials and endpoints come from the AWS SDK's usual variables and files.

| Exit code | Meaning |
|---|---|
| 0 | Success |
| 1 | Any error, wrong arguments and Ctrl-C included |
| 2 | `plan --detailed-exitcode` found changes, or could not check something |

A command that changes something asks first. With no terminal and no `--yes`, it changes nothing and exits with 1.

Ctrl-C or SIGTERM starts nothing new, records what is under way and releases the lock. A second one exits at once.
Either way, running the command again goes on from there.

In a plan, `+` creates, `~` updates, `!` replaces and `-` deletes. `(drift)` marks what was changed outside eksctl-rs.

A saved plan holds the whole config, with `${{ env.NAME }}` filled in, and one round of an upgrade. Its mode is 0600.
";

fn reference() -> String {
    let root = args::command();
    let mut page = format!("{HEAD}\n## Options of every command\n{}", options(root.get_arguments()));
    root.get_subcommands().for_each(|command| describe(root.get_name(), command, &mut page));
    page
}

fn describe(parent: &str, command: &Command, page: &mut String) {
    let name = format!("{parent} {}", command.get_name());
    if command.has_subcommands() {
        return command.get_subcommands().for_each(|inner| describe(&name, inner, page));
    }
    let positionals: String = command.get_positionals().map(|arg| format!(" {}", usage(arg))).collect();
    let own = command.get_arguments().filter(|arg| arg.get_id() != FILES);
    *page += &format!("\n## `{name}{positionals}`\n\n{}.\n{}", command.get_about().unwrap(), options(own));
}

fn options<'a>(arguments: impl Iterator<Item = &'a Arg>) -> String {
    let row = |arg: &Arg| {
        let mut help = format!("{}.", arg.get_help().unwrap());
        let choices: Vec<_> = arg.get_possible_values().iter().map(|value| format!("`{}`", value.get_name())).collect();
        if arg.get_action().takes_values() && !choices.is_empty() {
            help += &format!(" One of {}.", choices.join(", "));
        }
        help.extend(arg.get_default_values().iter().map(|value| format!(" The default is `{}`.", value.display())));
        format!("| `{}` | {help} |\n", usage(arg))
    };
    let rows: String = arguments.map(row).collect();
    if rows.is_empty() { rows } else { format!("\n| Argument | Meaning |\n|---|---|\n{rows}") }
}

fn usage(arg: &Arg) -> String {
    let value = arg.get_value_names().filter(|_| arg.get_action().takes_values()).map(|names| names[0].to_string());
    let Some(long) = arg.get_long() else {
        return if arg.is_required_set() { value.unwrap() } else { format!("[{}]", value.unwrap()) };
    };
    let short = arg.get_short().map(|short| format!("-{short}, ")).unwrap_or_default();
    format!("{short}--{long}{}", value.map(|value| format!(" {value}")).unwrap_or_default())
}

#[test]
fn the_reference_is_up_to_date() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/commands.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, reference()).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == reference(), "run this test with UPDATE_DOCS=1");
}
