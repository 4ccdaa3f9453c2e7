//! Joins the polls of steps that wait at the same time into one read.

use std::sync::{Mutex, PoisonError};

use tokio::sync::oneshot;

use crate::registry::Registered;
use crate::{Fault, Fields, Live, Pace, Target};

type Answer = Result<Option<Live<Fields>>, Fault>;

#[derive(Default)]
pub(super) struct Reader {
    queue: Mutex<Vec<(Target<Fields>, oneshot::Sender<Answer>)>>,
    turn: tokio::sync::Mutex<()>,
}

impl Reader {
    pub async fn read(&self, kind: &Registered, target: Target<Fields>, pace: &Pace) -> Answer {
        if kind.batch <= 1 {
            return Ok(kind.read(std::slice::from_ref(&target), pace).await?.remove(&target.id));
        }
        // A step that is reading for the others can time out, and then they ask again.
        loop {
            let (sender, mut answer) = oneshot::channel();
            self.queue.lock().unwrap_or_else(PoisonError::into_inner).push((target.clone(), sender));
            let _turn = self.turn.lock().await;
            if let Ok(answer) = answer.try_recv() {
                return answer;
            }
            let queued = std::mem::take(&mut *self.queue.lock().unwrap_or_else(PoisonError::into_inner));
            let (targets, senders): (Vec<_>, Vec<_>) = queued.into_iter().unzip();
            let result = kind.read(&targets, pace).await;
            for (target, sender) in targets.iter().zip(senders) {
                _ = sender.send(result.as_ref().map(|found| found.get(&target.id).cloned()).map_err(Fault::clone));
            }
            if let Ok(answer) = answer.try_recv() {
                return answer;
            }
        }
    }
}
