use std::io::{IsTerminal, stdout};

use super::context::Context;
use crate::args::Format;
use crate::failure::{Failure, Outcome};
use crate::render::style::{bare, paragraph};
use crate::{console, render};

pub async fn run(cx: &Context<'_>, name: Option<String>, format: Format) -> Outcome {
    let outputs = cx.read(&*cx.own_store().await?).await?.outputs;
    let Some(name) = name else {
        return match format {
            Format::Text => console::show(&render::state::outputs(&outputs)),
            Format::Json => console::emit_json(&outputs),
        };
    };
    let value = outputs.get(&name).ok_or_else(|| {
        let hint = match outputs.keys().cloned().collect::<Vec<_>>().join(", ") {
            names if names.is_empty() => "it has none until it is applied".to_owned(),
            names => format!("it has {names}"),
        };
        Failure::new(format!("the stack has no output named {name}"), hint)
    })?;
    match format {
        Format::Json => console::emit_json(value),
        Format::Text if stdout().is_terminal() => console::emit(paragraph(&bare(value)) + "\n"),
        Format::Text => console::emit(bare(value) + "\n"),
    }
}
