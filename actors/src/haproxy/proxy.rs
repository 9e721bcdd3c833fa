//! The proxy, which queues requests, deals them out and decides on retries.

use std::{
    collections::{BTreeMap, VecDeque},
    rc::Rc,
};

use actix::prelude::*;
use shakedown_faults::Span;
use shakedown_node::{Host, Node};

use super::{
    Cluster, Failure, HaproxyEvent, RetryOn,
    backend::Backend,
    connection::{Attempt, ServerConnection, ServerEvent},
    router::ConnectionRouter,
    server::Connect,
};
use crate::shared::{
    Docket, Front, Job, JobId, Outcome, OutcomeHeard, Serial, Submit, boot_from_disk, handlers,
};

#[derive(Clone, Copy)]
struct Request {
    job: Job,
    retries: u32,
    /// The server on which its previous attempt failed.
    avoided: Option<usize>,
}

pub(super) struct Proxy {
    node: Node,
    cluster: Rc<Cluster>,
    docket: Docket<()>,
    serial: Serial,
    backend: Backend,
    connections: BTreeMap<Host, Addr<ServerConnection>>,
    queue: VecDeque<Request>,
    /// By server.
    under_way: BTreeMap<usize, Request>,
}

impl Proxy {
    pub fn boot(node: &Node, cluster: Rc<Cluster>) {
        boot_from_disk(node, move |node| {
            let docket = Docket::read(node, cluster.client, cluster.params.timeout_connect.into())?;
            let queue = docket.open().values().map(|&(job, ())| Request::new(job)).collect();
            let proxy = node.start(Self {
                node: node.clone(),
                cluster: cluster.clone(),
                docket,
                serial: Serial::read(node)?,
                backend: Backend::new(&cluster.params),
                connections: BTreeMap::new(),
                queue,
                under_way: BTreeMap::new(),
            });
            proxy.accept::<Submit>().accept::<OutcomeHeard>();
            Ok(())
        });
    }

    /// The servers that are marked down.
    #[cfg(feature = "sim")]
    pub fn list_down_servers(&self) -> Vec<Host> {
        let servers = self.cluster.vms.iter().enumerate();
        servers.filter(|&(index, _)| !self.backend.is_up(index)).map(|(_, &host)| host).collect()
    }

    fn start_connections(&mut self, ctx: &mut Context<Self>) {
        self.node.record(HaproxyEvent::Started);
        // Check numbers rise across restarts, so a reply from before a crash matches no new check.
        let check_number = self.serial.take();
        for (server, &host) in self.cluster.vms.iter().enumerate() {
            let (cluster, proxy) = (self.cluster.clone(), ctx.address().recipient());
            let connection =
                ServerConnection::new(&self.node, cluster, server, proxy, check_number);
            self.connections.insert(host, self.node.start(connection).addr());
        }
        ConnectionRouter::start_on(&self.node, self.connections.clone());
        self.docket.repeat_outcomes(ctx);
        self.dispatch();
    }

    fn enqueue(&mut self, request: Request, ctx: &mut Context<Self>) {
        let job = request.job.id;
        if self.backend.is_down_entirely() {
            self.node.emit(HaproxyEvent::Unavailable { job });
            self.docket.end(ctx, Outcome { job, value: None });
        } else {
            self.queue.push_back(request);
        }
    }

    fn dispatch(&mut self) {
        while let Some(&request) = self.queue.front()
            && let Some(server) = self.backend.take(request.avoided)
        {
            self.queue.pop_front();
            let (job, host) = (request.job.id, self.cluster.vms[server]);
            let backup = self.backend.is_backup(server);
            self.node.emit(HaproxyEvent::Dispatched { job, server: host, backup });
            if request.avoided.is_some_and(|avoided| avoided != server) {
                self.node.record(HaproxyEvent::Redispatched { job, server: host });
            }
            self.attempt(server, request, Span::ZERO);
        }
    }

    fn attempt(&mut self, server: usize, request: Request, wait: Span) {
        self.under_way.insert(server, request);
        let connect = Connect { connection: self.serial.take(), job: request.job };
        self.connections[&self.cluster.vms[server]].do_send(Attempt { connect, wait });
    }

    fn retry(&mut self, index: usize, failed: Request, failure: Failure, ctx: &mut Context<Self>) {
        let (params, server) = (&self.cluster.params, self.cluster.vms[index]);
        let (job, retries) = (failed.job.id, failed.retries + 1);
        let may_have_run = matches!(failure, Failure::Reset | Failure::Silent);
        if retries > params.retries || may_have_run && params.retry_on == RetryOn::ConnFailure {
            self.node.emit(HaproxyEvent::Dropped { job, server, failure });
            return self.docket.end(ctx, Outcome { job, value: None });
        }
        let has_alternative = self.backend.has_several_active_servers();
        let elsewhere = params.redispatch
            && (has_alternative || retries == params.retries || !self.backend.is_up(index));
        self.node.emit(HaproxyEvent::Retried { job, server, failure, elsewhere });
        let must_wait = failure == Failure::Refused && !(elsewhere && has_alternative);
        let delay = if must_wait { params.turn_around() } else { Span::ZERO };
        let request = Request { retries, avoided: Some(index), ..failed };
        if !elsewhere {
            self.backend.set_busy(index, true);
            self.attempt(index, request, delay);
        } else if must_wait {
            self.node.after(ctx, delay, move |proxy, ctx| {
                proxy.enqueue(request, ctx);
                proxy.dispatch();
            });
        } else {
            self.enqueue(request, ctx);
        }
    }
}

impl Request {
    fn new(job: Job) -> Self {
        Self { job, retries: 0, avoided: None }
    }
}

impl Actor for Proxy {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.serial.reserve(&self.node).then(ctx, Self::start_connections);
    }
}

impl Front for Proxy {
    type Notes = ();

    fn docket(&mut self) -> &mut Docket<()> {
        &mut self.docket
    }

    fn filed(&mut self, job: JobId, ctx: &mut Context<Self>) {
        if let Some(&(job, ())) = self.docket.open().get(&job) {
            self.enqueue(Request::new(job), ctx);
            self.dispatch();
        }
    }
}

impl Handler<ServerEvent> for Proxy {
    type Result = ();

    fn handle(&mut self, event: ServerEvent, ctx: &mut Context<Self>) {
        match event {
            ServerEvent::Marked { server, up } => {
                self.backend.mark(server, up);
                self.node.emit(HaproxyEvent::Marked { server: self.cluster.vms[server], up });
            }
            ServerEvent::Ended { server, result } => {
                let request = self.under_way.remove(&server).expect("each attempt ends once");
                self.backend.set_busy(server, false);
                match result {
                    Ok(value) => {
                        self.docket.end(ctx, Outcome { job: request.job.id, value: Some(value) });
                    }
                    Err(failure) => self.retry(server, request, failure, ctx),
                }
            }
        }
        self.dispatch();
    }
}

handlers!(Proxy {
    |proxy, submit: Submit, ctx| proxy.docket.admit(ctx, submit.job, ());
    |proxy, heard: OutcomeHeard, ctx| proxy.docket.heard(ctx, heard.job);
});
