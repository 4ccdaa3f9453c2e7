//! `secrets`, and the secrets that other things bring with them.

use eksctl_config::Secret as Wish;
use eksctl_engine::{Address, Input, Tags};

use super::key_arn;
use crate::build::{Built, Context};
use crate::kinds::secret::{Secret, Source};
use crate::queries::stores::VariableLength;

const MAX_BYTES: usize = 65_536;

pub fn build(cx: &mut Context) -> Built {
    cx.each(&cx.config.secrets, secret).map(drop)
}

/// A secret that is named `CLUSTER/name` when it is first made. With no `source` its value is someone else's.
pub fn spec(cx: &Context, address: &Address, name: &str, source: Option<Source>) -> Secret<Input> {
    Secret {
        name: cx
            .snapshot
            .pinned::<Secret>(address)
            .map_or_else(|| format!("{}/{name}", cx.name()), |secret| secret.name),
        active: true,
        value: source.as_ref().map(Source::state),
        source,
        tags: cx.tags(Tags::new()),
        ..Secret::default()
    }
}

fn secret(cx: &mut Context, wish: &Wish) -> Built {
    let address = Address::from("secrets").child(&wish.name);
    let random = wish
        .generate
        .as_ref()
        .map(|form| Source::Random { length: form.length.unwrap_or(32), symbols: form.symbols == Some(true) });
    let plain = spec(cx, &address, &wish.name, random.or(wish.from_env.clone().map(Source::Environment)));
    let secret = Secret {
        name: wish.aws_name.clone().unwrap_or(plain.name),
        description: wish.description.clone().unwrap_or_default(),
        key_arn: wish.key.as_deref().map(|key| key_arn(cx, key)),
        recovery_days: wish.recovery_days,
        tags: cx.tags(&wish.tags),
        ..plain
    };
    cx.graph.add(&address, secret);
    wish.from_env.as_ref().map_or(Ok(()), |name| check_variable(cx, &address, name))
}

/// The name is not repeated: it may be the value itself, given by mistake.
fn check_variable(cx: &mut Context, address: &Address, name: &str) -> Built {
    let (message, hint) = match cx.ask(VariableLength(name.to_owned()))? {
        Some(1..=MAX_BYTES) => return Ok(()),
        Some(0) => ("this environment variable is empty", "give it the secret's value"),
        Some(_) => ("this environment variable is longer than the 64 KiB that a secret can hold", "store less in it"),
        None => ("this environment variable is not set", "export it; `fromEnv` takes the variable's name alone"),
    };
    Err(cx.reject(address.child("fromEnv").as_str(), message, hint))
}
