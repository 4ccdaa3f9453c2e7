//! `state move`.

use eksctl_engine::state::Session;
use eksctl_engine::{Error, State};
use eksctl_stack::StateLocation;

use super::context::{Context, absolute, load, local_user};
use crate::args::Approval;
use crate::console;
use crate::failure::{Failure, Outcome};
use crate::render::style::{counted, inert};

pub async fn run(cx: &Context<'_>, to: StateLocation, create_bucket: bool, approval: Approval) -> Outcome {
    let config = load(&cx.common)?.config;
    let (from, to) = (absolute(cx.location(&config)?)?, absolute(to)?);
    if from == to {
        return Err(Failure::new(format!("the state is at {to} already"), "--state names where it comes from"));
    }
    let new_bucket = match &to {
        _ if !create_bucket => None,
        StateLocation::S3 { bucket, .. } => Some(bucket),
        StateLocation::Folder(_) => return Err(Failure::new(format!("{to} is not a bucket"), "drop --create-bucket")),
    };
    let source = cx.store(&config, &from).await?;
    let stack = cx.read(&*source).await?.stack;
    let (holder, patience) = (local_user(), cx.common.lock_timeout);
    cx.locked(Session::open(&*source, stack.clone(), &holder, patience), async |old| {
        let state = old.state().clone();
        let held = counted(state.resources.len(), "resource");
        cx.confirm(approval, &format!("Move the state of {stack}, with {held}, from {from} to {to}?")).await?;
        if let Some(bucket) = new_bucket {
            cx.backend.create_bucket(&stack.region, bucket, &cx.settings()).await?;
        }
        let destination = cx.store(&config, &to).await?;
        cx.locked(Session::receive(&*destination, stack.clone(), &holder, patience), async |new| {
            // The very same resources are what a move leaves when it is cut short.
            if !new.state().resources.is_empty() && new.state().resources != state.resources {
                return Err(Error::StateExists(new.location().to_owned()).into());
            }
            new.save(state).await?;
            let mut pointer = State::new(stack.clone());
            pointer.moved_to = Some(to.to_string());
            Ok(old.save(pointer).await?)
        })
        .await
    })
    .await?;
    console::show(&format!("Moved. Now set `state.location` to {}, or pass it as --state.\n", inert(&to)))
}
