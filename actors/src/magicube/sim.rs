//! The system's hosts, properties and metrics.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use serde_bytes::ByteBuf;
use shakedown::{
    Evaluation, EventKind, Fault, Host, InputError, Kind, Mode, Sim, Span, System, View, Work,
    property::ensure,
};

use super::{
    Cluster, FileId, Magicube, MagicubeEvent, Read,
    code::checksum,
    datanode::block_key,
    messages::{Piece, Record},
    namenode::record_key,
};
use crate::shared::{set_defaults, tolerate_benign_faults};

impl System for Magicube {
    const NAME: &str = "magicube";

    fn build(&self, sim: &mut Sim) -> Result<(), InputError> {
        self.validate()?;
        let managers @ [client, namenode, coder] = ["client", "namenode", "coder"].map(Host::new);
        let (vms, contents) = (Host::numbered("vm", self.vms), sim.seed_for("files"));
        let cluster =
            Rc::new(Cluster { params: self.clone(), client, namenode, coder, vms, contents });
        let shared = cluster.clone();
        sim.hosts(managers.iter().chain(&cluster.vms), move |node| shared.boot(&node));
        sim.role("workers", "vm-*");
        set_defaults(sim);

        tolerate_benign_faults(sim, "*");
        sim.tolerates(Fault::disk("vm-*", Mode::Torn));
        for message in ["Put", "Reply<Get>"] {
            sim.tolerates(Fault::new(Kind::Corrupt, "*").message(message));
        }
        let losses = self.replicas + self.n - if self.n == 0 { 1 } else { self.k };
        if losses > 0 {
            sim.tolerates(Fault::new(Kind::Disk, "vm-*").count(losses));
        }

        let ledger = Ledger::follow(sim, cluster);
        judge(sim, &ledger);
        measure(sim, &ledger);
        Ok(())
    }
}

/// What has happened to a file that the client was told is stored.
struct Life {
    written: Span,
    checksum: u64,
    last_failed_read: Option<Span>,
    last_successful_read: Option<Span>,
}

/// What the disks hold of a file.
struct Remains {
    /// Whether its bytes can be rebuilt.
    survives: bool,
    /// Whether it has ever had all its pieces.
    encoded: bool,
    /// The VMs on record for it, and those whose piece is sound.
    holders: Vec<Host>,
    sound: BTreeSet<Host>,
}

struct Ledger {
    cluster: Rc<Cluster>,
    files: BTreeMap<FileId, Life>,
    /// The VMs whose disks have destroyed data.
    struck: BTreeSet<Host>,
    /// The keys that each VM's disk may have.
    stored: BTreeMap<Host, BTreeSet<String>>,
    /// When each file was first encoded.
    encoded: BTreeMap<FileId, Span>,
    repairs: usize,
    decoded_reads: u64,
    failed_reads: u64,
}

type Shared = Rc<RefCell<Ledger>>;

impl Ledger {
    fn follow(sim: &mut Sim, cluster: Rc<Cluster>) -> Shared {
        let ledger = Self {
            stored: cluster.vms.iter().map(|&vm| (vm, BTreeSet::new())).collect(),
            cluster,
            files: BTreeMap::new(),
            struck: BTreeSet::new(),
            encoded: BTreeMap::new(),
            repairs: 0,
            decoded_reads: 0,
            failed_reads: 0,
        };
        let ledger = sim.tally(ledger, |ledger, event: &MagicubeEvent, moment| match event {
            &MagicubeEvent::Written { file } => {
                let checksum = checksum(&ledger.cluster.content(file));
                let life = Life {
                    written: moment.at,
                    checksum,
                    last_failed_read: None,
                    last_successful_read: None,
                };
                ledger.files.entry(file).or_insert(life);
            }
            MagicubeEvent::Encoded { file, .. } => {
                _ = ledger.encoded.entry(*file).or_insert(moment.at)
            }
            MagicubeEvent::Repaired { vms, .. } => ledger.repairs += vms.len(),
            _ => {}
        });
        let shared = ledger.clone();
        sim.on(move |read: &Read, moment| {
            let ledger = &mut *shared.borrow_mut();
            ledger.decoded_reads += u64::from(read.decoded);
            ledger.failed_reads += u64::from(read.checksum.is_none());
            ledger.files.entry(read.file).and_modify(|life| match read.checksum {
                Some(_) => life.last_successful_read = Some(moment.at),
                None => life.last_failed_read = Some(moment.at),
            });
        });
        let shared = ledger.clone();
        sim.on_event(move |event| match (event.host, &event.kind) {
            (Some(host), EventKind::DiskFault { mode: Mode::Wipe | Mode::Rot, .. }) => {
                shared.borrow_mut().struck.insert(host);
            }
            (Some(host), &EventKind::DiskWrite { key, size }) => {
                if let Some(keys) = shared.borrow_mut().stored.get_mut(&host) {
                    _ = if size.is_some() { keys.insert(key.to_owned()) } else { keys.remove(key) };
                }
            }
            _ => {}
        });
        ledger
    }

    /// Reads the disks, whether or not their hosts are up, and decodes what they hold.
    fn remains(&self, view: View<'_>, file: FileId) -> Remains {
        let code = self.cluster.params.code();
        let record: Option<Record> = view.stored(self.cluster.namenode, &record_key(file));
        let (size, pieces) = record.map_or((0, Vec::new()), |record| (record.size, record.pieces));
        let (mut sound, mut contents) = (BTreeSet::new(), BTreeMap::new());
        for Piece { place, checksum: expected } in &pieces {
            // A damaged record may name any host.
            let vm = Some(place.vm).filter(|vm| self.stored.contains_key(vm));
            let bytes = vm.and_then(|vm| view.stored::<ByteBuf>(vm, &block_key(place.block)));
            if let Some(bytes) = bytes.filter(|bytes| checksum(bytes) == *expected) {
                sound.insert(place.vm);
                contents.insert(place.slot, bytes.into_vec());
            }
        }
        Remains {
            survives: code.decode(size, contents) == Some(self.cluster.content(file)),
            encoded: pieces.len() == code.slots(),
            holders: pieces.iter().map(|piece| piece.place.vm).collect(),
            sound,
        }
    }

    /// Enough calm to notice every loss and repair every file.
    fn settling(&self) -> u64 {
        let params = &self.cluster.params;
        let files = self.files.len() as u64;
        let audits = files.div_ceil(params.audit_blocks as u64) + 6;
        let tasks = files.div_ceil(params.coding_tasks as u64) + 2;
        (audits * params.heartbeat.millis() + tasks * params.task_time().as_millis() as u64)
            + (params.dead_time.millis() + params.encode_delay.millis())
    }

    fn evaluate_survival(&self, view: View<'_>) -> Evaluation {
        if self.files.is_empty() {
            return Evaluation::NotEvaluated("no file was written".into());
        }
        let replicas = self.cluster.params.replicas;
        let witness = self.files.keys().find_map(|&file| {
            let Remains { survives, encoded, holders, sound } = self.remains(view, file);
            let struck = holders.iter().take(replicas).filter(|vm| self.struck.contains(vm));
            let lost_in_window = !encoded && struck.count() == replicas;
            (!survives && !lost_in_window).then(|| {
                format!("{file} is lost: of its pieces on {holders:?}, only {sound:?} are sound")
            })
        });
        witness.map_or(Evaluation::Satisfied, Evaluation::Violated)
    }

    fn evaluate_redundancy(&self, view: View<'_>) -> Evaluation {
        let (slots, settling) = (self.cluster.params.code().slots(), self.settling());
        let mut evaluation =
            Evaluation::NotEvaluated("no surviving file was due to be encoded".into());
        for (&file, life) in &self.files {
            let Remains { survives, encoded, sound, .. } = self.remains(view, file);
            let is_due = encoded || life.written.millis() + settling <= view.now().millis();
            if !survives || !is_due {
                continue;
            }
            if sound.len() != slots {
                let witness = format!("{file} should be on {slots} VMs, and is on {sound:?}");
                return view.evaluate_liveness(Err(witness), Span::from_millis(settling));
            }
            evaluation = Evaluation::Satisfied;
        }
        evaluation
    }

    fn evaluate_service(&self, view: View<'_>) -> Evaluation {
        let (now, settling) = (view.now().millis(), self.settling());
        let goal = self.check_writes(view).and_then(|()| self.check_reads(view));
        let last_read = self.files.values().filter_map(|life| life.last_successful_read).max();
        let max_age = self.cluster.params.read_interval.millis() + settling;
        let is_recent = last_read > view.get_last_fault_start()
            && last_read.is_some_and(|at| now - at.millis() <= max_age);
        if goal.is_ok() && !is_recent {
            let reason = "no read succeeded near the end of the run, after the last fault began";
            return Evaluation::NotEvaluated(reason.into());
        }
        view.evaluate_liveness(goal, Span::from_millis(settling))
    }

    fn check_writes(&self, view: View<'_>) -> Result<(), String> {
        let params = &self.cluster.params;
        let last_write = self.files.values().next_back().map_or(0, |life| life.written.millis());
        let idle = view.now().millis() - last_write;
        let is_done = self.files.len() >= params.files as usize;
        ensure(is_done || idle <= params.write_interval.millis() + self.settling(), || {
            format!("{} is still not written", FileId(self.files.len() as u32))
        })
    }

    /// Once the system has settled, no read of a surviving file may fail. Until then, each file's
    /// latest read counts.
    fn check_reads(&self, view: View<'_>) -> Result<(), String> {
        let settled_for = view.calm_for().millis().checked_sub(self.settling());
        let settled = settled_for.map(|millis| Span::from_millis(view.now().millis() - millis));
        self.files.iter().try_for_each(|(&file, life)| match life.last_failed_read {
            Some(at)
                if Some(at) > settled.or(life.last_successful_read)
                    && self.remains(view, file).survives =>
            {
                Err(format!("{file} is on the disks, yet a read of it failed at {at}"))
            }
            _ => Ok(()),
        })
    }

    /// A file is finished once it is written, and is encoded or lost.
    fn measure_work(&self, view: View<'_>) -> Work {
        let is_finished = |&&file: &&FileId| {
            self.encoded.contains_key(&file) || {
                let Remains { survives, encoded, .. } = self.remains(view, file);
                encoded || !survives
            }
        };
        let finished = self.files.keys().filter(is_finished).count() as u64;
        Work { finished, total: self.cluster.params.files.into() }
    }

    /// The seconds from each file's acknowledgement to its encoding, for the files that had both.
    fn list_windows(&self) -> Vec<f64> {
        let measure = |(file, life): (&FileId, &Life)| {
            Some((self.encoded.get(file)?.seconds() - life.written.seconds()).max(0.0))
        };
        self.files.iter().filter_map(measure).collect()
    }

    fn lost(&self, view: View<'_>) -> impl Iterator<Item = Remains> {
        self.files.keys().map(move |&file| self.remains(view, file)).filter(|file| !file.survives)
    }

    /// The bytes in all blocks, needed or not, for each byte that the client has written.
    fn space_ratio(&self, view: View<'_>) -> f64 {
        let blocks = self.stored.iter().flat_map(|(&vm, keys)| {
            keys.iter().filter_map(move |key| view.stored::<ByteBuf>(vm, key))
        });
        let written = self.files.len() as u64 * self.cluster.params.file_size.0;
        blocks.map(|bytes| bytes.len()).sum::<usize>() as f64 / written as f64
    }
}

fn judge(sim: &mut Sim, ledger: &Shared) {
    let shared = ledger.clone();
    sim.always("reads-match-writes", move |read: &Read, _| {
        let written = shared.borrow().files.get(&read.file).map(|life| life.checksum);
        ensure(read.checksum.is_none() || read.checksum == written, || {
            format!("the client read other bytes than it wrote to {}", read.file)
        })
    });
    let mut at_end = |name, check: fn(&Ledger, View<'_>) -> Evaluation| {
        let ledger = ledger.clone();
        sim.eventually(name, move |view| check(&ledger.borrow(), view));
    };
    at_end("files-survive", Ledger::evaluate_survival);
    at_end("redundancy-returns", Ledger::evaluate_redundancy);
    at_end("service-returns", Ledger::evaluate_service);
    if ledger.borrow().cluster.params.n > 0 {
        sim.sometimes("read-from-splits", |read: &Read, _| read.decoded);
    }
    sim.sometimes("damage-found", |event, _| matches!(event, MagicubeEvent::Damaged { .. }));
    sim.sometimes("repair", |event, _| matches!(event, MagicubeEvent::Repaired { .. }));
}

fn measure(sim: &mut Sim, ledger: &Shared) {
    let shared = ledger.clone();
    sim.track_work("files", move |view| shared.borrow().measure_work(view));
    let shared = ledger.clone();
    sim.note(move |_| {
        let ledger = shared.borrow();
        let (encoded, written) = (ledger.list_windows().len(), ledger.files.len());
        (ledger.cluster.params.n > 0 && encoded < written).then(|| {
            format!(
                "`window_s` covers only the {encoded} of {written} written files that were encoded"
            )
        })
    });
    let mut metric = |name, measure: fn(&Ledger, View<'_>) -> f64| {
        let ledger = ledger.clone();
        sim.metric(name, move |view| measure(&ledger.borrow(), view));
    };
    metric("files_written", |ledger, _| ledger.files.len() as f64);
    metric("files_lost", |ledger, view| ledger.lost(view).count() as f64);
    metric("files_lost_unencoded", |ledger, view| {
        ledger.lost(view).filter(|file| !file.encoded).count() as f64
    });
    metric("window_s", |ledger, _| {
        let windows = ledger.list_windows();
        windows.iter().sum::<f64>() / windows.len() as f64
    });
    metric("space_ratio", Ledger::space_ratio);
    metric("pieces_repaired", |ledger, _| ledger.repairs as f64);
    metric("reads", |_, view| view.count::<Read>() as f64);
    metric("reads_decoded", |ledger, _| ledger.decoded_reads as f64);
    metric("reads_failed", |ledger, _| ledger.failed_reads as f64);
}
