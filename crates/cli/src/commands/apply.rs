//! `apply` and `destroy`.

use std::path::Path;

use eksctl_config::Loaded;
use eksctl_engine::{Address, ApplyOptions, Error, Goal, Preview, Report};
use eksctl_stack::Settings;

use super::context::Context;
use super::saved::PlanFile;
use crate::failure::{Failure, Outcome};
use crate::render::{self, report};
use crate::{args, console, progress};

const RUN_AGAIN: &str = "run the same command again";

pub async fn apply(cx: &Context<'_>, args: args::Apply) -> Outcome {
    if let Some(path) = &args.saved {
        return apply_saved(cx, path, &args).await;
    }
    let stack = cx.connect(args.update_pins).await?;
    cx.locked(stack.lock(), async |session| {
        let plan = cx.unless_interrupted(stack.plan_in(session, Goal::Apply)).await?;
        let preview = plan.preview();
        present(preview, &args)?;
        // A plan with nothing to do still records outputs, renames and the names of the files.
        if has_work(preview) {
            cx.confirm(args.approval, "Apply these changes?").await?;
        }
        let work = async |options: &ApplyOptions| stack.apply_in(session, &plan, options).await;
        carry_out(cx, preview, &args.allow_destroy, RUN_AGAIN, work).await
    })
    .await
}

async fn apply_saved(cx: &Context<'_>, path: &Path, args: &args::Apply) -> Outcome {
    if !cx.common.files.is_empty() {
        return Err(Failure::new("a saved plan holds its own config", "give either the plan or -f, not both"));
    }
    let file = PlanFile::read(path)?;
    let planned = &file.plan.preview().stack.region;
    if let Some(region) = cx.common.region.as_ref().filter(|region| *region != planned) {
        return Err(Error::StalePlan(format!("it is for {planned}, not for {region}")).into());
    }
    let state = Some(cx.common.state.clone().map_or_else(|| file.location(), Ok)?);
    let (loaded, settings) = (Loaded::from_config(&file.config)?, Settings { state, ..cx.settings() });
    let stack = cx.unless_interrupted(cx.backend.connect(loaded, &settings)).await?;
    cx.locked(stack.lock(), async |session| {
        let plan = cx.unless_interrupted(stack.revive(session, &file.plan)).await?;
        present(plan.preview(), args)?;
        let work = async |options: &ApplyOptions| stack.engine.apply(session, &plan, options).await;
        carry_out(cx, plan.preview(), &args.allow_destroy, "make a new plan and apply it", work).await?;
        if !plan.preview().later_rounds.is_empty() {
            console::note("A saved plan holds one round of an upgrade. Plan and apply again for the next.\n");
        }
        Ok(())
    })
    .await
}

pub async fn destroy(cx: &Context<'_>, args: args::Destroy) -> Outcome {
    let stack = cx.connect(false).await?;
    cx.locked(stack.lock(), async |session| {
        let goal = Goal::Destroy { delete_data: args.delete_data };
        let plan = cx.unless_interrupted(stack.plan_in(session, goal)).await?;
        let preview = plan.preview();
        console::show(&render::plan::text(preview, false))?;
        if session.state().resources.is_empty() {
            return Ok(());
        }
        if has_work(preview) {
            let data = if args.delete_data { ", with all its data" } else { "" };
            let question = format!("This destroys {}{data}. Type the cluster's name to go on:", preview.stack);
            cx.require(args.approval, &question, |answer| answer == preview.stack.name).await?;
        }
        let work = async |options: &ApplyOptions| stack.apply_in(session, &plan, options).await;
        carry_out(cx, preview, &[], RUN_AGAIN, work).await
    })
    .await
}

fn has_work(preview: &Preview) -> bool {
    !preview.changes.is_empty() || !preview.later_rounds.is_empty()
}

/// Shows the plan, and refuses it before any question if it lacks consent.
fn present(preview: &Preview, args: &args::Apply) -> Outcome {
    console::show(&render::plan::text(preview, args.full))?;
    let lacking = preview.lacking_consent(&args.allow_destroy);
    if lacking.is_empty() { Ok(()) } else { Err(Error::NeedsConsent(lacking).into()) }
}

/// Runs `work` with progress, and says how it ended. `again` is how to go on if it does not finish.
async fn carry_out<E: Into<Failure>>(
    cx: &Context<'_>,
    preview: &Preview,
    allow_destroy: &[Address],
    again: &str,
    work: impl AsyncFnOnce(&ApplyOptions) -> Result<Report, E>,
) -> Outcome {
    if has_work(preview) {
        console::note("\n");
    }
    // Log lines would tear a display that is redrawn.
    let (on_event, shown) = progress::start(cx.cancel.clone(), cx.common.verbose == 0);
    let options = ApplyOptions { allow_destroy: allow_destroy.to_vec(), cancel: cx.cancel.clone(), on_event };
    let outcome = work(&options).await;
    drop(options);
    _ = shown.await;
    let report = outcome.map_err(Into::into)?;
    if !report.is_complete() {
        console::note(&(report::faults(&report) + "\n"));
        return Err(report::unfinished(&report, cx.cancel.is_cancelled(), again));
    }
    if has_work(preview) { console::show(&format!("\n{}", report::success(&report, preview.goal))) } else { Ok(()) }
}
