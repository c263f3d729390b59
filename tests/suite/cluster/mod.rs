mod admission;
mod commands;
mod controller;
mod differential;
mod faults;
mod install;
