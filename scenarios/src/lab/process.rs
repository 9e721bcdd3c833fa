//! Running a program that may never end, or never stop printing.

use std::{
    collections::VecDeque,
    io::{self, Read, Write},
    process::{Child, Command, ExitStatus},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use shakedown::Interrupt;

/// How many bytes are kept of each end of the output.
const KEPT: usize = 1 << 17;
const POLL: Duration = Duration::from_millis(10);
/// How long output is awaited after the end, since a child's child may hold the pipe open.
const DRAIN: Duration = Duration::from_secs(5);

pub struct Ended {
    /// Nothing, if the time ran out.
    pub status: Option<ExitStatus>,
    /// stdout and stderr together.
    pub output: String,
}

impl Ended {
    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }
}

/// Runs `command` on a short `input`, and kills it after `limit`.
pub fn run(
    mut command: Command,
    input: &str,
    limit: Duration,
    interrupt: &Interrupt,
) -> io::Result<Ended> {
    let ((stdin, mut feed), (reader, writer)) = (io::pipe()?, io::pipe()?);
    feed.write_all(input.as_bytes())?;
    drop(feed);
    let child = command.stdin(stdin).stdout(writer.try_clone()?).stderr(writer).spawn()?;
    // The command holds the pipe's writing ends.
    drop(command);
    let (send, output) = mpsc::channel();
    thread::spawn(move || send.send(both_ends(reader)));

    let status = wait(child, limit, interrupt)?;
    Ok(Ended { status, output: output.recv_timeout(DRAIN).unwrap_or_default() })
}

/// Kills `child` after `limit` or an interrupt. An interrupt is an error even if the child has
/// ended, since Ctrl-C reaches the child too.
pub fn wait(
    mut child: Child,
    limit: Duration,
    interrupt: &Interrupt,
) -> io::Result<Option<ExitStatus>> {
    let started = Instant::now();
    let mut status = child.try_wait()?;
    while status.is_none() && started.elapsed() < limit && !interrupt.is_raised() {
        thread::sleep(POLL);
        status = child.try_wait()?;
    }
    if status.is_none() {
        child.kill()?;
        child.wait()?;
    }
    if interrupt.is_raised() { Err(io::ErrorKind::Interrupted.into()) } else { Ok(status) }
}

fn both_ends(mut reader: impl Read) -> String {
    let (mut head, mut tail, mut chunk) = (Vec::new(), VecDeque::<u8>::new(), [0; 8192]);
    _ = reader.by_ref().take(KEPT as u64).read_to_end(&mut head);
    while let Ok(length @ 1..) = reader.read(&mut chunk) {
        tail.extend(&chunk[..length]);
        tail.drain(..tail.len().saturating_sub(KEPT));
    }
    head.extend(tail);
    String::from_utf8_lossy(&head).into_owned()
}
