//! Processes that end with their test.

use std::{
    fs,
    net::TcpListener,
    process::{Child, Command},
    sync::atomic::{AtomicU16, Ordering},
    thread,
};

use tempfile::NamedTempFile;

pub fn autocomplete() -> Command {
    Command::new(env!("CARGO_BIN_EXE_autocomplete"))
}

/// Below the ports that the kernel hands to outgoing connections, so none of those takes it first.
pub fn free_port() -> u16 {
    static NEXT: AtomicU16 = AtomicU16::new(0);
    let first = 20_000 + (std::process::id() % 20) as u16 * 500;
    let mut ports = std::iter::repeat_with(|| first + NEXT.fetch_add(1, Ordering::Relaxed));
    ports.find(|port| TcpListener::bind(("0.0.0.0", *port)).is_ok()).unwrap()
}

pub fn signal(pid: u32, name: &str) {
    assert!(Command::new("bash").args(["-c", &format!("kill -{name} {pid}")]).status().unwrap().success());
}

pub struct Process {
    pub child: Child,
    log: NamedTempFile,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let log = NamedTempFile::new().unwrap();
        let output = || fs::File::options().append(true).open(log.path()).unwrap();
        Self { child: command.stdout(output()).stderr(output()).spawn().unwrap(), log }
    }

    pub fn signal(&self, name: &str) {
        signal(self.child.id(), name);
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.log.path()).unwrap()
    }

    pub async fn exit_code(&mut self) -> Option<i32> {
        for _ in 0..2400 {
            if let Some(status) = self.child.try_wait().unwrap() {
                return status.code();
            }
            super::pause(0.05).await;
        }
        panic!("the process does not end");
    }

    pub fn kill(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if thread::panicking() {
            eprintln!("--- log of process {}\n{}", self.child.id(), self.log());
        }
    }
}
