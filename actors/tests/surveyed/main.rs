//! Each surveyed architecture shows what it was designed to show.
#![cfg(feature = "sim")]

mod aftrc;
mod burst;
mod crew;
mod ftcloud;
mod ftm;
mod ftws;
mod haproxy;
mod llft;
mod magicube;
mod mapreduce;
mod mpi;
mod trial;
mod vega_warden;
