//! `state` and its commands.

use eksctl_engine::state::{self, Identity, Session, Store};
use eksctl_engine::{Address, Error, State};

use super::context::{Context, local_user};
use super::relocate;
use crate::args::{Approval, Format, StateCommand};
use crate::failure::Outcome;
use crate::render::style::{counted, inert, table};
use crate::{console, render};

pub async fn run(cx: &Context<'_>, command: StateCommand) -> Outcome {
    match command {
        StateCommand::List { address, format } => list(cx, address, format.output, false).await,
        StateCommand::Show { address, format } => list(cx, Some(address), format.output, true).await,
        StateCommand::Mv { from, to, approval } => rename(cx, &from, &to, approval).await,
        StateCommand::Rm { address, approval } => forget(cx, &address, approval).await,
        StateCommand::Unlock(approval) => unlock(cx, approval).await,
        StateCommand::Recover(approval) => recover(cx, approval).await,
        StateCommand::History(format) => history(cx, format.output).await,
        StateCommand::Restore { serial, approval } => restore(cx, serial, approval).await,
        StateCommand::Move { to, create_bucket, approval } => relocate::run(cx, to, create_bucket, approval).await,
    }
}

async fn list(cx: &Context<'_>, address: Option<Address>, format: Format, in_full: bool) -> Outcome {
    let state = cx.read(&*cx.own_store().await?).await?;
    let records = state.within(address.as_ref());
    if let Some(address) = address.filter(|_| records.is_empty()) {
        return Err(Error::NoSuchAddress(address).into());
    }
    match format {
        Format::Json => console::emit_json(&records),
        Format::Text if !in_full => console::show(&render::state::list(records)),
        Format::Text => console::show(&records.into_iter().map(render::state::show).collect::<Vec<_>>().join("\n")),
    }
}

async fn rename(cx: &Context<'_>, from: &Address, to: &Address, approval: Approval) -> Outcome {
    let store = cx.own_store().await?;
    edit(cx, &*store, cx.read(&*store).await?.stack, approval, |state| {
        let moved = state.rename(from, to)?;
        console::show(&render::state::list(state.within(Some(to)).into_iter().filter(|r| moved.contains(&r.address))))?;
        Ok(format!("Move {} from {from} to {to}?", counted(moved.len(), "resource")))
    })
    .await
}

async fn forget(cx: &Context<'_>, address: &Address, approval: Approval) -> Outcome {
    let store = cx.own_store().await?;
    edit(cx, &*store, cx.read(&*store).await?.stack, approval, |state| {
        let forgotten = state.forget(address)?;
        console::show(&render::state::list(&forgotten))?;
        Ok(format!("Forget {}? Nothing is deleted in AWS.", counted(forgotten.len(), "resource")))
    })
    .await
}

async fn restore(cx: &Context<'_>, serial: u64, approval: Approval) -> Outcome {
    let store = cx.own_store().await?;
    let kept = cx.unless_interrupted(store.history()).await?;
    if !kept.iter().any(|checkpoint| checkpoint.serial == serial) {
        let message = format!("{} has no checkpoint {serial}", store.location());
        return Err(crate::failure::Failure::new(message, "`eksctl-rs state history` lists them"));
    }
    let earlier = cx.unless_interrupted(state::load_checkpoint(&*store, serial)).await?;
    edit(cx, &*store, earlier.stack.clone(), approval, |state| {
        state.restore(earlier);
        console::show(&render::state::list(state.within(None)))?;
        Ok(format!("Go back to checkpoint {serial}, with these {}?", counted(state.resources.len(), "resource")))
    })
    .await
}

/// Changes state under its lock. `change` shows what it did to a copy, and returns the question to ask about it.
async fn edit(
    cx: &Context<'_>,
    store: &dyn Store,
    stack: Identity,
    approval: Approval,
    change: impl FnOnce(&mut State) -> Outcome<String>,
) -> Outcome {
    cx.locked(Session::open(store, stack, &local_user(), cx.common.lock_timeout), async |session| {
        let mut state = session.state().clone();
        cx.confirm(approval, &change(&mut state)?).await?;
        save(session, state).await
    })
    .await
}

async fn recover(cx: &Context<'_>, approval: Approval) -> Outcome {
    let stack = cx.connect(false).await?;
    cx.locked(stack.lock(), async |session| {
        let state = cx.unless_interrupted(stack.recover(session)).await?;
        console::show(&render::state::list(state.within(None)))?;
        let found = counted(state.resources.len(), "resource");
        cx.confirm(approval, &format!("Record these {found} as the state of {}?", state.stack)).await?;
        save(session, state).await
    })
    .await
}

async fn save(session: &mut Session, state: State) -> Outcome {
    session.save(state).await?;
    let held = counted(session.state().resources.len(), "resource");
    console::show(&format!("Saved. The state at {} holds {held}.\n", inert(session.location())))
}

async fn unlock(cx: &Context<'_>, approval: Approval) -> Outcome {
    let store = cx.own_store().await?;
    let question = format!("Take the lock on {} away? A run that holds it will stop.", store.location());
    cx.confirm(approval, &question).await?;
    console::show(&match store.unlock().await? {
        Some(holder) => format!("Took the lock away from {}.\n", inert(holder)),
        None => "It was not locked.\n".to_owned(),
    })
}

async fn history(cx: &Context<'_>, format: Format) -> Outcome {
    let kept = cx.unless_interrupted(cx.own_store().await?.history()).await?;
    match format {
        Format::Json => console::emit_json(&kept),
        Format::Text => console::show(&table(kept.iter().map(|c| [c.serial.to_string(), format!("{:.0}", c.written)]))),
    }
}
