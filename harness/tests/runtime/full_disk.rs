//! `Folder` and the simulated disk report the same results while a disk is full, and afterwards.
//!
//! A file size limit of 0 makes the kernel fail every write, so each test runs in a child process.

use std::{cell::RefCell, env, fs, io::ErrorKind, rc::Rc, time::Duration};

use shakedown::{Engine, Fault, Mode, Options, Sim};
use shakedown_node::{
    Node,
    runtime::{Folder, Store},
};
use tokio::{sync::oneshot, task::spawn_local};

use super::{Cluster, this_test_as_a_child};

/// Returns `true` in the parent process, after the calling test has passed in a child process.
fn rerun_in_child_process() -> bool {
    if env::var_os("CHILD").is_some() {
        return false;
    }
    let output = this_test_as_a_child("yes").output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success() && text.contains("1 passed"), "{text}");
    true
}

#[expect(unsafe_code, reason = "std has no interface to resource limits")]
fn set_file_size_limit(max_bytes: Option<libc::rlim_t>) {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `limit` outlives both calls, and ignoring a signal installs no handler.
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        assert_eq!(libc::getrlimit(libc::RLIMIT_FSIZE, &raw mut limit), 0);
        limit.rlim_cur = max_bytes.unwrap_or(limit.rlim_max);
        assert_eq!(libc::setrlimit(libc::RLIMIT_FSIZE, &raw const limit), 0);
    }
}

const EXPECTED_RESULTS: [&str; 13] = [
    "first sync: Ok(())",
    "empty sync while full: Ok(())",
    "write while full: Err(StorageFull)",
    "keys after the failed write: Ok([\"removed\", \"synced\"])",
    "sync of an earlier write: Err(StorageFull)",
    "synced value: Ok(Some(1))",
    "unsynced value: Ok(Some(3))",
    "removal while full: Ok(())",
    "second sync while full: Err(StorageFull)",
    "keys while full: Ok([\"synced\", \"unsynced\"])",
    "write after recovery: Ok(())",
    "sync after recovery: Ok(())",
    "keys after recovery: Ok([\"later\", \"synced\", \"unsynced\"])",
];

/// The disk is full twice, each time between `set_full(true)` and `set_full(false)`.
async fn run_script(node: &Node, set_full: impl AsyncFn(bool)) -> Vec<String> {
    let (disk, mut results) = (node.disk(), Vec::new());
    macro_rules! record {
        ($name:literal, $result:expr) => {
            results.push(format!("{}: {:?}", $name, $result.map_err(|error| error.kind())))
        };
    }
    disk.write("synced", &1).unwrap();
    disk.write("removed", &2).unwrap();
    record!("first sync", disk.sync().await);
    set_full(true).await;
    record!("empty sync while full", disk.sync().await);
    record!("write while full", disk.write_all([("synced", None), ("refused", Some(vec![1]))]));
    record!("keys after the failed write", disk.keys(""));
    set_full(false).await;
    disk.write("unsynced", &3).unwrap();
    set_full(true).await;
    record!("sync of an earlier write", disk.sync().await);
    record!("synced value", disk.read::<u8>("synced"));
    record!("unsynced value", disk.read::<u8>("unsynced"));
    record!("removal while full", disk.remove("removed"));
    record!("second sync while full", disk.sync().await);
    record!("keys while full", disk.keys(""));
    set_full(false).await;
    record!("write after recovery", disk.write("later", &4));
    record!("sync after recovery", disk.sync().await);
    record!("keys after recovery", disk.keys(""));
    results
}

#[test]
fn the_simulated_disk_gives_the_expected_results() {
    for engine in Engine::ALL {
        let results = Rc::new(RefCell::new(Vec::new()));
        let (mut sim, host_results) = (Sim::with(Options::default().on(engine)), results.clone());
        sim.duration("5s");
        sim.host("a", move |node| {
            let results = host_results.clone();
            spawn_local(async move {
                let wait_for_fault = async |_| node.sleep(Duration::from_secs(1)).await;
                results.replace(run_script(&node, wait_for_fault).await);
            })
        });
        for start in ["500ms", "2500ms"] {
            sim.inject(Fault::disk("a", Mode::Full).at(start).lasting("1s"));
        }
        sim.try_run().unwrap();
        assert_eq!(*results.borrow(), EXPECTED_RESULTS);
    }
}

#[tokio::test]
async fn folder_gives_the_expected_results() {
    if rerun_in_child_process() {
        return;
    }
    let (cluster, (sender, receiver)) = (Cluster::new(), oneshot::channel());
    let host = cluster.host("a").run(|node| {
        spawn_local(async move {
            let set_full = async |is_full: bool| set_file_size_limit(is_full.then_some(0));
            sender.send(run_script(&node, set_full).await).unwrap();
        })
    });
    tokio::select! {
        Err(error) = host => panic!("{error}"),
        results = receiver => assert_eq!(results.unwrap(), EXPECTED_RESULTS),
    }
    let store = Folder::open(cluster.folder.path().join("a")).unwrap();
    assert_eq!(store.keys("").unwrap(), ["later", "synced", "unsynced"]);
}

#[tokio::test]
async fn a_restart_after_a_failed_sync_reads_only_synced_values_even_while_full() {
    if rerun_in_child_process() {
        return;
    }
    let directory = tempfile::tempdir().unwrap();
    let mut store = Folder::open(&directory).unwrap();
    store.write(&mut [("key", Some(vec![1]))]).unwrap();
    store.sync().await.unwrap();
    // The commit fails at its first write, after some writes, and when it grows the file.
    let file_size = fs::metadata(directory.path().join("store.redb")).unwrap().len();
    for max_bytes in [0, 8192, file_size] {
        let large_value = vec![2; file_size as usize];
        store.write(&mut [("key", Some(vec![2])), ("large", Some(large_value))]).unwrap();
        set_file_size_limit(Some(max_bytes));
        assert_eq!(store.sync().await.unwrap_err().kind(), ErrorKind::StorageFull);
        drop(store);
        store = Folder::open(&directory).unwrap();
        assert_eq!(store.keys("").unwrap(), ["key"]);
        assert_eq!(store.read("key").unwrap(), Some(vec![1]));
        set_file_size_limit(None);
    }
    store.write(&mut [("key", Some(vec![3]))]).unwrap();
    store.sync().await.unwrap();
    drop(store);
    assert_eq!(Folder::open(&directory).unwrap().read("key").unwrap(), Some(vec![3]));
}

#[tokio::test]
async fn a_failure_to_reopen_the_file_is_not_permanent() {
    if rerun_in_child_process() {
        return;
    }
    let directory = tempfile::tempdir().unwrap();
    let [path, moved_path] = ["store.redb", "moved"].map(|name| directory.path().join(name));
    let store = Folder::open(&directory).unwrap();
    store.write(&mut [("key", Some(vec![1]))]).unwrap();
    set_file_size_limit(Some(0));
    store.sync().await.unwrap_err();
    set_file_size_limit(None);
    fs::rename(&path, &moved_path).unwrap();
    assert_eq!(store.sync().await.unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(store.keys("").unwrap_err().kind(), ErrorKind::NotFound);
    fs::rename(&moved_path, &path).unwrap();
    store.sync().await.unwrap();
    drop(store);
    assert_eq!(Folder::open(&directory).unwrap().read("key").unwrap(), Some(vec![1]));
}
