//! What every site desires and runs. `audit`, `fleet` and `exposure` are three views of one [`Survey`].

mod alerts;
mod audit;
mod evidence;
mod exposure;
mod filter;
mod history;
mod in_force;
mod overview;
mod question;
mod readings;
mod row;
mod selector;
mod site_state;
mod sought;
mod survey;
mod unmonitored;

pub use alerts::{
    AlertState, Alerts, Counts, CountsReader, Estimate, LeftOut, SiteAlerts, known_sites, yesterday,
};
pub use audit::audit;
pub use evidence::last_known;
pub use exposure::{Exposure, SiteExposure};
pub use filter::Filter;
pub use history::{
    Gap, History, NotRecorded, Past, PolicyTerm, Query, Reader, Selection, SitePeriod, SiteTotal,
    SoakProgress, SoakState, Span, Timeline,
};
pub use overview::{Fleet, Progress};
pub use question::State;
pub use readings::{ControllerLook, Inventory, ListedMonitor, Readings, Runtimes};
pub use row::Row;
pub use selector::parse_selector;
pub use sought::Sought;
pub use survey::Survey;
