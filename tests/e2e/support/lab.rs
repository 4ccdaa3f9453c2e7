use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use aws_credential_types::Credentials;
use aws_credential_types::provider::SharedCredentialsProvider;
use eksctl_rs::config::{self, Source};
use eksctl_rs::*;
use eksctl_sandbox::{Identity, Moment, Options, Sandbox, Verdict};
use tokio::runtime::Runtime;

/// An empty AWS account and a working folder, to drive through the library or the program. Both use `state/` there.
pub struct Lab {
    pub sandbox: Sandbox,
    pub folder: tempfile::TempDir,
    /// What `${{ env.NAME }}` reads, and what the program and Python get.
    pub env: BTreeMap<String, String>,
    /// The library's settings. Its waits are short, since the sandbox lags only when told to.
    pub connection: Connection,
    runtime: Runtime,
}

/// How a run of the program ended.
#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn success(self) -> Self {
        assert_eq!(self.code, 0, "{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Runs any command with no terminal and no input.
    pub fn of(command: &mut Command) -> Self {
        let output = command.stdin(Stdio::null()).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self { code: output.status.code().unwrap_or(-1), stdout, stderr }
    }
}

impl Lab {
    pub fn new() -> Self {
        Self::with(Options::default())
    }

    pub fn with(options: Options) -> Self {
        let (sandbox, folder) = (Sandbox::with(options), tempfile::tempdir().unwrap());
        let timing = Timing {
            settle: Duration::from_millis(200),
            retry_limit: Duration::from_secs(15),
            step_timeout: Some(Duration::from_secs(180)),
        };
        let settings =
            Settings { state: Some(StateLocation::Folder(folder.path().join("state"))), timing, ..Settings::default() };
        let env = BTreeMap::from([("ACCOUNT".to_owned(), sandbox.account().to_owned())]);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let mut lab =
            Self { sandbox, folder, env, connection: Connection { settings, ..Connection::default() }, runtime };
        lab.act_as(Identity::Admin);
        lab
    }

    /// Sets whose credentials the library uses.
    pub fn act_as(&mut self, identity: Identity) {
        let credentials = Credentials::new(identity.access_key(), identity.secret_key(), None, None, "test");
        let config = SdkConfig::builder().endpoint_url(self.sandbox.endpoint());
        self.connection.sdk_config =
            Some(config.credentials_provider(SharedCredentialsProvider::new(credentials)).build());
    }

    /// The bound also proves that the library's futures can be spawned.
    pub fn block_on<T>(&self, future: impl Future<Output = T> + Send) -> T {
        self.runtime.block_on(Box::pin(future))
    }

    pub fn stack(&self, yaml: &str) -> Result<Stack, Error> {
        let options = config::Options { env: self.env.clone(), region: None };
        let loaded = config::load_sources(vec![Source::new(self.folder.path().join("cluster.yaml"), yaml)], &options)?;
        self.block_on(self.connection.open(loaded))
    }

    pub fn try_plan(&self, yaml: &str) -> Result<Preview, Error> {
        Ok(self.block_on(self.stack(yaml)?.plan(Goal::Apply))?.preview().clone())
    }

    #[track_caller]
    pub fn plan(&self, yaml: &str) -> Preview {
        self.try_plan(yaml).unwrap_or_else(|error| panic!("the plan failed: {error}"))
    }

    /// The message and hint of a plan that must fail.
    #[track_caller]
    pub fn refusal(&self, yaml: &str) -> String {
        let error = self.try_plan(yaml).expect_err("the plan was not refused");
        format!("{error}\n{}", error.hint().unwrap_or_default())
    }

    #[track_caller]
    pub fn assert_empty_plan(&self, yaml: &str) {
        let plan = self.plan(yaml);
        assert!(plan.is_empty(), "the plan is not empty: {:#?} {:#?}", plan.changes, plan.unchecked);
    }

    /// Plans and applies, with consent for `allowed`. Steps that fail are in the report.
    pub fn try_run(&self, yaml: &str, goal: Goal, allowed: &[&str]) -> Result<(Preview, Report), Error> {
        let stack = self.stack(yaml)?;
        let options = ApplyOptions {
            allow_destroy: allowed.iter().map(|&address| address.into()).collect(),
            ..Default::default()
        };
        self.block_on(async {
            let plan = stack.plan(goal).await?;
            Ok((plan.preview().clone(), stack.apply(&plan, &options).await?))
        })
    }

    /// As `try_run`, and it must finish. Returns what was planned.
    #[track_caller]
    pub fn run(&self, yaml: &str, goal: Goal, allowed: &[&str]) -> Preview {
        let (plan, report) =
            self.try_run(yaml, goal, allowed).unwrap_or_else(|error| panic!("{goal:?} was refused: {error}"));
        let failures: Vec<_> =
            report.failed.iter().map(|f| format!("{:?} {}: {}", f.step.action, f.step.address, f.fault)).collect();
        assert!(report.is_complete(), "{goal:?} did not finish: {failures:#?} {:?}", report.store_error);
        plan
    }

    #[track_caller]
    pub fn apply(&self, yaml: &str) -> Preview {
        self.run(yaml, Goal::Apply, &[])
    }

    /// With its data.
    #[track_caller]
    pub fn destroy(&self, yaml: &str) -> Preview {
        self.run(yaml, Goal::Destroy { delete_data: true }, &[])
    }

    /// Deletes the state, and rebuilds it from AWS.
    #[track_caller]
    pub fn lose_and_recover_state(&self, yaml: &str) {
        std::fs::remove_dir_all(self.folder.path().join("state")).unwrap();
        let stack = self.stack(yaml).unwrap();
        let recovery = self.block_on(async {
            let mut session = stack.lock().await?;
            let state = stack.recover(&session).await?;
            session.save(state).await?;
            Ok::<_, Error>(session.close().await?)
        });
        recovery.unwrap_or_else(|error| panic!("recovery failed: {error}"));
    }

    /// Writes a file into the working folder.
    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.folder.path().join(name);
        std::fs::write(&path, text).unwrap();
        path
    }

    /// Any program, such as `kubectl`, in the working folder and the sandbox.
    pub fn program(&self, program: impl Into<std::ffi::OsString>) -> Command {
        let mut command = self.sandbox.command(program);
        command.current_dir(self.folder.path()).envs(&self.env).env("NO_COLOR", "1");
        command.env("HOME", self.folder.path()).env_remove("KUBECONFIG");
        command
    }

    /// `eksctl-rs` with these arguments, split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_eksctl-rs"));
        command.args(arguments.split_whitespace());
        command
    }

    pub fn cli(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    /// Runs the program, and sends it SIGKILL once a call of `action` has taken effect and before it is answered. Returns
    /// false if the program finished without making that call.
    #[track_caller]
    pub fn kill_after(&self, arguments: &str, action: &'static str) -> bool {
        let (reached, killed) = (CancellationToken::new(), CancellationToken::new());
        let (tell, wait) = (reached.clone(), killed.clone());
        self.sandbox.set_hook(move |call, moment| {
            if call.action == action && moment == Moment::After {
                tell.cancel();
                futures::executor::block_on(wait.cancelled());
            }
            Verdict::Proceed
        });
        let log = self.folder.path().join("killed.log");
        let progress = std::fs::File::create(&log).unwrap();
        let mut child =
            self.command(arguments).stdin(Stdio::null()).stdout(Stdio::null()).stderr(progress).spawn().unwrap();
        while !reached.is_cancelled() && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(5));
        }
        child.kill().unwrap();
        let status = child.wait().unwrap();
        killed.cancel();
        self.sandbox.wait_until_idle();
        self.sandbox.clear_hook();
        assert!(reached.is_cancelled() || status.success(), "{}", std::fs::read_to_string(log).unwrap());
        reached.is_cancelled()
    }

    /// Runs Python with `boto3` and `json` imported, and returns what it printed. It must succeed.
    #[track_caller]
    pub fn python(&self, code: &str) -> String {
        let mut command = self.program(self.sandbox.python());
        Ran::of(command.args(["-B", "-c", &format!("import boto3, json\n{code}")])).success().stdout.trim().to_owned()
    }

    /// One of the scripts in `tests/e2e/stand_ins`.
    pub fn stand_ins(&self, script: &str) -> Command {
        let mut command = self.program(self.sandbox.python());
        command.arg("-B").arg(format!("{}/tests/e2e/stand_ins/{script}", env!("CARGO_MANIFEST_DIR")));
        command
    }

    /// The kind and id of everything in the account.
    pub fn inventory(&self) -> Vec<String> {
        self.sandbox.leftovers().iter().map(|leftover| format!("{} {}", leftover.kind, leftover.id)).collect()
    }
}
