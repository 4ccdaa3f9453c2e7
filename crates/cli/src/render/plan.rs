//! A plan as lines: grouped like the file, with what deletes at the end.

use std::time::Duration;

use anstyle::Style;
use eksctl_engine::{Action, Change, FieldChange, Goal, Notice, Preview};
use indexmap::IndexMap;

use super::fields::{Difference, differences, gist, is_ownership};
use super::style::{BAD, CHANGED, DRIFT, FAINT, GOOD, PLAIN, STRONG, clipped, counted, duration, paint};

/// With more new resources than this, each gets one line.
const FEW: usize = 10;
const WIDTH: usize = 120;
const MAX_COLUMN: usize = 56;
/// Of a value of a new resource, unless everything is asked for.
const MAX_VALUE: usize = 160;

#[derive(Default)]
pub struct Line {
    /// What happens to the resource or the field that the line is about.
    pub action: Option<Action>,
    pub depth: usize,
    pub parts: Vec<(Style, String)>,
}

impl Line {
    fn new(depth: usize, style: Style, text: impl Into<String>) -> Self {
        Self { action: None, depth, parts: vec![(style, text.into())] }
    }

    fn and(mut self, style: Style, text: Option<impl Into<String>>) -> Self {
        self.parts.extend(text.map(|text| (style, text.into())));
        self
    }
}

/// The plan for a terminal. `full` spells out every new resource.
pub fn text(preview: &Preview, full: bool) -> String {
    let mut out = format!("{}\n", paint(STRONG, title(preview)));
    for line in body(preview, full) {
        out += &"  ".repeat(line.depth);
        out.extend(line.action.map(|action| paint(colour(action), format!("{} ", sign(action)))));
        out.extend(line.parts.iter().map(|(style, text)| paint(*style, text)));
        out.push('\n');
    }
    format!("{out}\n{}\n", paint(STRONG, summary(preview)))
}

pub fn title(preview: &Preview) -> String {
    let what = if preview.goal == Goal::Apply { "Plan for" } else { "Plan to destroy" };
    format!("{what} {}", preview.stack)
}

pub fn summary(preview: &Preview) -> String {
    let actions = [
        (Action::Create, "create"),
        (Action::Update, "update"),
        (Action::Replace, "replace"),
        (Action::Delete, "delete"),
    ];
    let counts = actions.map(|(action, verb)| (count(preview, action), format!("to {verb}")));
    let others = [
        (preview.renamed.len(), "to rename"),
        (preview.kept.len(), "kept"),
        (preview.unchecked.len(), "not checked"),
        (preview.unchanged.saturating_sub(preview.unchecked.len()), "unchanged"),
    ];
    let counts = counts.into_iter().chain(others.map(|(count, words)| (count, words.to_owned())));
    let parts: Vec<_> =
        counts.filter(|(count, _)| *count > 0).map(|(count, words)| format!("{count} {words}")).collect();
    let counts = if parts.is_empty() { String::new() } else { format!(" {}.", parts.join(", ")) };
    if preview.changes.is_empty() {
        let verdict = match preview.goal {
            Goal::Destroy { .. } => "Nothing to destroy.",
            Goal::Apply if preview.is_empty() => "No changes.",
            Goal::Apply => "No changes in what could be checked.",
        };
        return format!("{verdict}{counts}");
    }
    let estimate = duration(Duration::from_secs(preview.estimated_seconds.max(1)));
    let rounds = match preview.later_rounds.len() {
        0 => String::new(),
        more => format!(", then {}", counted(more, "more round")),
    };
    format!("Plan:{counts} It takes about {estimate}{rounds}.")
}

fn count(preview: &Preview, action: Action) -> usize {
    preview.changes.iter().filter(|change| change.action == action).count()
}

/// All between the title and the summary. Each group starts with an empty line.
pub fn body(preview: &Preview, full: bool) -> Vec<Line> {
    let longest = preview.changes.iter().map(|change| change.address.as_str().chars().count());
    let column = longest.filter(|length| *length <= MAX_COLUMN).max().unwrap_or(0);
    let layout = Layout { column, full, brief: !full && count(preview, Action::Create) > FEW };
    let mut sections = IndexMap::<&str, Vec<Line>>::new();
    let (mut going, mut guarded) = (Vec::new(), Vec::new());
    for change in &preview.changes {
        let group = match change.action {
            _ if change.needs_consent.is_some() => &mut guarded,
            Action::Replace | Action::Delete if preview.goal == Goal::Apply => &mut going,
            _ => sections.entry(change.address.section()).or_default(),
        };
        group.extend(layout.change(change));
    }
    let renamed = preview.renamed.iter().map(|(from, to)| Line::new(1, PLAIN, format!("{from} -> {to}")));
    let rounds = preview.later_rounds.iter().zip(2..).map(|(what, n)| Line::new(1, PLAIN, format!("{n}. {what}")));
    let notices = |notices: &[Notice]| {
        notices.iter().map(|notice| Line::new(1, PLAIN, format!("{}: {}", notice.address, notice.message))).collect()
    };

    let mut groups: Vec<_> = sections.into_iter().map(|(section, lines)| (STRONG, section, lines)).collect();
    groups.extend([
        (STRONG, "Renamed in state", renamed.collect()),
        (STRONG, "Later rounds of this upgrade", rounds.collect()),
        (STRONG, "Notes", notices(&preview.notices)),
        (CHANGED.bold(), "Not checked", unchecked(&preview.unchecked)),
        (CHANGED.bold(), "Kept", notices(&preview.kept)),
        (BAD.bold(), "Replaced or deleted", going),
        (BAD.bold(), "Needs your consent", guarded),
    ]);
    let groups = groups.into_iter().filter(|(.., lines)| !lines.is_empty());
    groups
        .flat_map(|(style, heading, lines)| [Line::default(), Line::new(0, style, heading)].into_iter().chain(lines))
        .collect()
}

/// One reason usually covers many resources, so it is given once.
fn unchecked(notices: &[Notice]) -> Vec<Line> {
    let mut reasons = IndexMap::<&str, Vec<Line>>::new();
    for Notice { address, message } in notices {
        let lines = reasons.entry(message).or_insert_with(|| vec![Line::new(1, PLAIN, message)]);
        lines.push(Line::new(2, PLAIN, format!("? {address}")));
    }
    reasons.into_values().flatten().collect()
}

struct Layout {
    column: usize,
    brief: bool,
    full: bool,
}

impl Layout {
    fn change(&self, change: &Change) -> Vec<Line> {
        let Change { address, kind, action, .. } = change;
        let (mut about, is_brief) = (format!("  {kind}"), self.brief && *action == Action::Create);
        if is_brief {
            let used = 5 + self.column.max(address.as_str().len()) + about.len();
            about = format!("{about} {}", gist(address.as_str(), &change.fields, WIDTH.saturating_sub(used)));
        } else if let Some(id) = change.id.as_ref().filter(|_| *action > Action::Update) {
            about = format!("{about} {id}");
        }
        let order = if change.delete_first { "  (deleted first, then made again)" } else { "  (new one first)" };
        let head = Line::new(1, colour(*action), format!("{address:0$}", self.column))
            .and(FAINT, Some(about.trim_end()))
            .and(BAD, (*action == Action::Replace).then_some(order))
            .and(DRIFT, change.drift.then_some("  (drift)"));
        let mut lines = vec![Line { action: Some(*action), ..head }];
        lines.extend(change.reason.as_ref().map(|reason| Line::new(3, PLAIN, reason)));
        if !is_brief {
            lines.extend(self.fields(change));
        }
        let consent = |why| Line::new(3, BAD, format!("{why}: it needs --allow-destroy {address}"));
        lines.extend(change.needs_consent.as_ref().map(consent));
        lines
    }

    fn fields(&self, change: &Change) -> Vec<Line> {
        let all = change.fields.iter().flat_map(|field| differences(field).into_iter().map(move |part| (field, part)));
        let (ownership, own): (Vec<_>, Vec<_>) = all.partition(|(_, part)| is_ownership(&part.path));
        let width = if self.full || change.action != Action::Create { usize::MAX } else { MAX_VALUE };
        let mut lines: Vec<_> = own.into_iter().map(|(field, part)| difference(field, part, width)).collect();
        if !ownership.is_empty() && change.action == Action::Update {
            lines.push(Line::new(3, FAINT, "its ownership tags are brought up to date"));
        }
        lines
    }
}

fn difference(field: &FieldChange, Difference { path, before, after }: Difference, width: usize) -> Line {
    let (action, values) = match (before, after) {
        (Some(before), Some(after)) => (Action::Update, format!("{before} -> {after}")),
        (Some(before), None) => (Action::Delete, before),
        (None, after) => (Action::Create, clipped(after.unwrap_or_default(), width)),
    };
    let line = Line::new(3, PLAIN, format!("{path}: {values}"))
        .and(DRIFT, field.drift.then_some("  (drift)"))
        .and(BAD, field.forces_replacement.then_some("  (forces replacement)"));
    Line { action: Some(action), ..line }
}

fn sign(action: Action) -> char {
    match action {
        Action::Create => '+',
        Action::Update => '~',
        Action::Replace => '!',
        Action::Delete => '-',
    }
}

fn colour(action: Action) -> Style {
    match action {
        Action::Create => GOOD,
        Action::Update => CHANGED,
        Action::Replace | Action::Delete => BAD,
    }
}

impl Line {
    /// Without colour, and with its sign in the first column, where a `diff` highlighter looks for it.
    pub fn as_diff(&self) -> String {
        let text: String = self.parts.iter().map(|(_, text)| super::style::inert(text)).collect();
        match (self.action, self.depth) {
            (None, 0) if text.is_empty() => text,
            (None, 0) => format!("@@ {text} @@"),
            (action, depth) => format!("{} {}{text}", action.map_or(' ', sign), "  ".repeat(depth.saturating_sub(1))),
        }
    }
}
