//! Integration tests, in one binary so that the crate is linked once.

mod bfcl;
mod check;
mod command;
mod run;
mod paired;
mod review;
mod sandbox;
mod server;
mod t1;
mod workbook;
