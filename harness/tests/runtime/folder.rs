//! The store in a folder.

use std::{
    env, fs,
    io::{BufRead, BufReader},
    process::Stdio,
};

use shakedown_node::runtime::{Folder, Store};

use super::this_test_as_a_child;

#[tokio::test]
async fn any_key_is_kept_once_synced_and_only_then() {
    let (folder, long) = (tempfile::tempdir().unwrap(), "k".repeat(5000));
    let mut keys = ["", "../up", "/", "CON", "a", "A", "a/b", "é\0\n", "store.redb", &long];
    let store = Folder::open(&folder).unwrap();
    keys.iter().for_each(|key| store.write(&mut [(key, Some(key.as_bytes().into()))]).unwrap());
    store.sync().await.unwrap();
    store.write(&mut [("a", None)]).unwrap();
    store.write(&mut [("ab", Some(vec![1]))]).unwrap();
    assert_eq!(store.keys("a").unwrap(), ["a/b", "ab"]);
    assert_eq!([store.read("a").unwrap(), store.read("ab").unwrap()], [None, Some(vec![1])]);
    drop(store);

    let store = Folder::open(&folder).unwrap();
    keys.sort_unstable();
    assert_eq!(store.keys("").unwrap(), keys);
    assert!(keys.iter().all(|key| store.read(key).unwrap().unwrap() == key.as_bytes()));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[tokio::test]
async fn a_write_during_a_sync_is_not_lost() {
    let folder = tempfile::tempdir().unwrap();
    let store = Folder::open(&folder).unwrap();
    store.write(&mut [("key", Some(vec![1]))]).unwrap();
    let write = async { store.write(&mut [("key", Some(vec![2]))]) };
    tokio::try_join!(biased; store.sync(), write).unwrap();
    store.sync().await.unwrap();
    drop(store);
    assert_eq!(Folder::open(&folder).unwrap().read("key").unwrap(), Some(vec![2]));
}

#[tokio::test]
async fn an_existing_store_in_format_1_opens_and_takes_writes() {
    let directory = tempfile::tempdir().unwrap();
    let database = redb::Database::create(directory.path().join("store.redb")).unwrap();
    let transaction = database.begin_write().unwrap();
    let versions = redb::TableDefinition::<&str, u64>::new("versions");
    let values = redb::TableDefinition::<&str, &[u8]>::new("values");
    transaction.open_table(versions).unwrap().insert("format", 1).unwrap();
    transaction.open_table(values).unwrap().insert("old", &[1][..]).unwrap();
    transaction.commit().unwrap();
    drop(database);

    let store = Folder::open(&directory).unwrap();
    store.write(&mut [("new", Some(vec![2]))]).unwrap();
    store.sync().await.unwrap();
    assert_eq!(["old", "new"].map(|key| store.read(key).unwrap().unwrap()), [[1], [2]]);
}

#[test]
fn a_store_in_use_damaged_or_newer_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let refusal = || Folder::open(&folder).err().unwrap().to_string();
    let file = folder.path().join("store.redb");
    fs::write(file.with_extension("partial"), "left by a crash").unwrap();
    let store = Folder::open(&folder).unwrap();
    assert!(refusal().ends_with("it is in use"));
    drop(store);

    let database = redb::Database::open(&file).unwrap();
    let (change, versions) =
        (database.begin_write().unwrap(), redb::TableDefinition::<&str, u64>::new("versions"));
    change.open_table(versions).unwrap().insert("format", 2).unwrap();
    change.commit().unwrap();
    drop(database);
    assert!(refusal().contains("it is in format 2"));

    for damage in ["", "not a database"] {
        fs::write(&file, damage).unwrap();
        assert!(refusal().starts_with("cannot open the store in"));
        assert_eq!(fs::read_to_string(&file).unwrap(), damage);
    }
}

#[tokio::test]
async fn a_killed_process_keeps_whole_syncs() {
    const KEYS: [&str; 3] = ["a", "b", "c"];
    if let Some(folder) = env::var_os("CHILD") {
        let store = Folder::open(folder).unwrap();
        for round in 0..=u8::MAX {
            KEYS.iter()
                .for_each(|key| store.write(&mut [(key, Some(vec![round; 20_000]))]).unwrap());
            store.sync().await.unwrap();
            println!("\nsynced {round}");
        }
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    for round in [1, 4, 9] {
        let mut child = this_test_as_a_child(folder.path()).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap() == format!("synced {round}")));
        child.kill().unwrap();
        child.wait().unwrap();
        let store = Folder::open(&folder).unwrap();
        let [a, b, c] = KEYS.map(|key| store.read(key).unwrap().unwrap());
        assert!(a[0] >= round && a == b && b == c);
    }
}
