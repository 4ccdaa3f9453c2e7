//! A plan as a comment on a pull request. All that a user wrote stands inside code, where it can neither link nor ping.

use eksctl_engine::Preview;

use super::plan::{body, summary, title};
use super::style::{counted, inert};

/// GitHub refuses a comment of more than 65,536 characters.
const MAX_BODY: usize = 60_000;
const MAX_LINE: usize = 1000;

pub fn plan(preview: &Preview, full: bool) -> String {
    let title = inert(title(preview));
    let ticks = "`".repeat(longest_run(&title) + 1);
    let mut out = format!("### {ticks} {title} {ticks}\n\n**{}**\n", summary(preview));
    let guarded = preview.lacking_consent(&[]).len();
    if guarded > 0 {
        out += &format!("\n> **Warning:** `--allow-destroy` is needed for {}.\n", counted(guarded, "change"));
    }
    let lines = body(preview, full);
    let lines: Vec<_> = lines.iter().skip(1).map(|line| super::style::clipped(line.as_diff(), MAX_LINE)).collect();
    // The dangerous changes are at the end, so it is the start that gives way.
    let mut room = MAX_BODY;
    let fits = |line: &&String| room.checked_sub(line.len() + 1).map(|left| room = left).is_some();
    let cut = lines.len() - lines.iter().rev().take_while(fits).count();
    if cut > 0 {
        out += &format!("\nThe first {} did not fit here; `plan -o text` shows everything.\n", counted(cut, "line"));
    }
    let block = lines[cut..].join("\n");
    if !block.is_empty() {
        let fence = "`".repeat(longest_run(&block).max(2) + 1);
        out += &format!("\n{fence}diff\n{block}\n{fence}\n");
    }
    out
}

fn longest_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}
