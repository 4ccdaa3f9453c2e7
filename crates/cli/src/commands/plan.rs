use std::process::ExitCode;

use eksctl_engine::Goal;

use super::context::{Context, absolute};
use super::saved::PlanFile;
use crate::args::{self, PlanFormat};
use crate::failure::Outcome;
use crate::render::style::inert;
use crate::{PROGRAM, console, render};

const CHANGES_PENDING: u8 = 2;

pub async fn run(cx: &Context<'_>, args: args::Plan) -> Outcome<ExitCode> {
    let stack = cx.connect(args.update_pins).await?;
    let goal = if args.destroy { Goal::Destroy { delete_data: args.delete_data } } else { Goal::Apply };
    let plan = cx.unless_interrupted(stack.plan(goal)).await?;
    let preview = plan.preview();
    match args.output {
        PlanFormat::Text => console::show(&render::plan::text(preview, args.full))?,
        PlanFormat::Json => console::emit_json(preview)?,
        PlanFormat::Markdown => console::emit(render::markdown::plan(preview, args.full))?,
    }
    if let Some(path) = &args.out {
        let config = &stack.platform.loaded.config;
        PlanFile::new(config.clone(), &absolute(cx.location(config)?)?, plan.save()).write(path)?;
        console::note(&format!("Saved. `{PROGRAM} apply {}` does exactly this.\n", inert(path.display())));
    }
    Ok(if args.detailed_exitcode && !preview.is_empty() { CHANGES_PENDING.into() } else { ExitCode::SUCCESS })
}
