//! Searching and shrinking, through the public API.

mod finding;
mod in_a_test;
mod shrinking;
mod store;
mod storms;
mod verdicts;
