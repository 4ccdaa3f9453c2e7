//! `outputs`.

use super::{Built, Context};

/// It comes last, when every built-in output is known.
pub fn build(cx: &mut Context) -> Built {
    cx.each(&cx.config.outputs, |cx, (name, text)| {
        if cx.graph.has_output(name) {
            let message = format!("`{name}` is a built-in output");
            return Err(cx.reject(&format!("outputs.{name}"), message, "choose another name"));
        }
        let value = cx.text(text);
        cx.graph.output(name, value);
        Ok(())
    })
    .map(drop)
}
