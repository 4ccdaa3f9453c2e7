//! One empty AWS account on a port of its own.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::call::{Call, Moment, Verdict};
use crate::cloud::{Cloud, Identity, Leftover, SharedCloud};
use crate::emulator::Emulator;
use crate::error::AwsError;
use crate::faults::{Faults, Injector, Scripted};
use crate::front::{Front, lock};
use crate::http::Listener;
use crate::timing::Timing;
use crate::tools;

/// How a [`Sandbox`] starts out.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// How long resources stay pending.
    pub timing: Timing,
    /// Added to every call, half before its effect and half after.
    pub latency: Duration,
    /// What goes wrong.
    pub faults: Faults,
    /// Write the request log to this file, with secrets blanked, instead of keeping it for [`Sandbox::calls`].
    pub log: Option<PathBuf>,
}

/// An empty AWS account behind a loopback port, until this is dropped.
pub struct Sandbox {
    front: Arc<Front>,
    listener: Listener,
    account: String,
}

impl Sandbox {
    /// A sandbox with default options on [`Emulator::shared`].
    ///
    /// # Panics
    /// If it cannot be started.
    pub fn start() -> Self {
        Self::with(Options::default())
    }

    /// A sandbox on [`Emulator::shared`].
    ///
    /// # Panics
    /// If it cannot be started.
    pub fn with(options: Options) -> Self {
        Self::new(Emulator::shared(), options).expect("the sandbox starts")
    }

    /// A sandbox on the given emulator.
    pub fn new(emulator: &Emulator, options: Options) -> io::Result<Self> {
        let create = |path: PathBuf| {
            File::create(&path).map_err(|error| io::Error::other(format!("cannot write {}: {error}", path.display())))
        };
        let account = emulator.new_account();
        let injector = Arc::new(Mutex::new(Injector::new(options.faults)));
        let front = Arc::new(Front {
            cloud: SharedCloud::new(emulator.clone(), account.clone(), options.timing, injector.clone()),
            injector,
            latency: options.latency,
            hook: Mutex::default(),
            calls: Mutex::default(),
            log: options.log.map(create).transpose()?.map(Mutex::new),
            in_flight: Default::default(),
        });
        let served = front.clone();
        Ok(Self { listener: Listener::serve(move |request| served.clone().answer(request))?, front, account })
    }

    /// The URL of every AWS service.
    pub fn endpoint(&self) -> String {
        format!("http://127.0.0.1:{}", self.listener.port)
    }

    /// The twelve-digit account id.
    pub fn account(&self) -> &str {
        &self.account
    }

    /// A Python that has boto3.
    pub fn python(&self) -> PathBuf {
        tools::python()
    }

    /// The variables that point a program at this sandbox as its administrator. See also [`Sandbox::command`].
    pub fn env(&self) -> Vec<(&'static str, OsString)> {
        self.env_as(Identity::Admin)
    }

    /// The variables that point a program at this sandbox as the given identity.
    pub fn env_as(&self, identity: Identity) -> Vec<(&'static str, OsString)> {
        let mut path = OsString::new();
        for folder in [product_folder(), tools::path("client/bin"), tools::path("kubectl/bin")] {
            path.extend([folder.into_os_string(), ":".into()]);
        }
        path.extend(std::env::var_os("PATH"));
        vec![
            ("AWS_ENDPOINT_URL", self.endpoint().into()),
            ("AWS_ACCESS_KEY_ID", identity.access_key().into()),
            ("AWS_SECRET_ACCESS_KEY", identity.secret_key().into()),
            ("AWS_REGION", "us-west-2".into()),
            ("AWS_DEFAULT_REGION", "us-west-2".into()),
            ("AWS_EC2_METADATA_DISABLED", "true".into()),
            ("AWS_CONFIG_FILE", "/dev/null".into()),
            ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null".into()),
            ("NO_PROXY", "127.0.0.1".into()),
            ("no_proxy", "127.0.0.1".into()),
            ("PATH", path),
        ]
    }

    /// A command with [`Sandbox::env`] set and every other `AWS_` variable of this process removed.
    pub fn command(&self, program: impl Into<OsString>) -> Command {
        let mut command = Command::new(program.into());
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"AWS_")) {
            command.env_remove(name);
        }
        command.envs(self.env());
        command
    }

    /// The calls answered so far, in the order of their ends.
    pub fn calls(&self) -> Vec<Call> {
        lock(&self.front.calls).clone()
    }

    /// Forgets the calls so far.
    pub fn clear_calls(&self) {
        lock(&self.front.calls).clear();
    }

    /// Everything in the account beyond its defaults, in every region that was called, sorted.
    ///
    /// # Panics
    /// If the emulator fails to list something.
    pub fn leftovers(&self) -> Vec<Leftover> {
        self.front.cloud.run_blocking(Cloud::leftovers).expect("the account can be listed")
    }

    /// Changes the timing of waits that start from now on.
    pub fn set_timing(&self, timing: Timing) {
        self.front.cloud.run_blocking(|cloud| cloud.timing = timing);
    }

    /// Ends every wait now, so that a test can hold something pending for "an hour" and release it when it likes.
    pub fn finish_pending(&self) {
        self.front.cloud.run_blocking(Cloud::finish_pending);
    }

    /// Releases a newer image of every family, as AWS does every few days. There are three to come.
    pub fn publish_images(&self) {
        self.front.cloud.run_blocking(Cloud::publish_images);
    }

    /// Replaces all faults, and starts their seeded sequence anew.
    pub fn set_faults(&self, faults: Faults) {
        *lock(&self.front.injector) = Injector::new(faults);
    }

    /// Makes the next `times` calls of `action` (`CreateRole` or `iam:CreateRole`) fail, with no effect.
    pub fn fail(&self, action: &str, error: AwsError, times: u32) {
        lock(&self.front.injector).faults.scripted.push(Scripted { action: action.into(), error, times });
    }

    /// Asks `hook` about every call, before and after its effect. It may block to hold that one call.
    pub fn set_hook(&self, hook: impl Fn(&Call, Moment) -> Verdict + Send + Sync + 'static) {
        *lock(&self.front.hook) = Some(Arc::new(hook));
    }

    /// Removes the hook.
    pub fn clear_hook(&self) {
        *lock(&self.front.hook) = None;
    }

    /// Waits until every call that has arrived has had its effect and is in the log. Use it after killing a client.
    pub fn wait_until_idle(&self) {
        let (count, changed) = &self.front.in_flight;
        drop(changed.wait_while(lock(count), |count| *count > 0));
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.front.cloud.run_blocking(Cloud::close);
    }
}

/// The build folder with the newest `eksctl-rs`.
fn product_folder() -> PathBuf {
    let target = tools::root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()));
    let built = |profile: &str| target.join(profile).join("eksctl-rs").metadata().and_then(|file| file.modified()).ok();
    target.join(if built("release") > built("debug") { "release" } else { "debug" })
}
