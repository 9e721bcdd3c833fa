//! Sweeps, searches and merges, through the real binary and from Rust.

mod comparison;
mod cutoffs;
mod folders;
mod format_1;
mod inputs;
mod keys;
mod library;
mod profiles;
mod sameness;
mod saved_failures;
mod scratch;
mod tables;
mod verdicts;
