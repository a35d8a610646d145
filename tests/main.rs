//! Integration tests, in one binary so that the crate is linked once.

mod audit;
mod baseline;
mod bfcl;
mod check;
mod command;
mod docs;
mod export;
mod frozen;
mod generate;
mod holdouts;
mod import;
mod limits;
mod outputs;
mod packs;
mod paired;
mod providers;
mod recipes;
mod review;
mod run;
mod safety;
mod sandbox;
mod server;
mod t1;
mod targets;
mod tutorial;
mod workbook;
