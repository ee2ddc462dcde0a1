//! What a server has turned out to accept. Servers differ, and tell only by refusing.

use super::provider::Question;
use super::transport::Complaint;

/// How often a prompt that overflows the model's context is halved.
const MOST_HALVINGS: u32 = 3;

#[derive(Debug, Clone, Copy)]
pub struct Manner {
    pub images: bool,
    pub tools: bool,
    pub schema: bool,
    pub other_cap_field: bool,
    pub halvings: u32,
}

impl Manner {
    pub fn new(images: bool, tools: bool) -> Self {
        Self { images, tools, schema: true, other_cap_field: false, halvings: 0 }
    }

    /// Changes what the server complained of in `refused`; false when nothing is left to change.
    pub fn adapt(&mut self, complaint: Complaint, refused: &Question) -> bool {
        let (had_images, had_tools) = (!refused.prompt.screenshots.is_empty(), !refused.tools.is_empty());
        let had_schema = refused.prompt.schema.is_some();
        match complaint {
            Complaint::TooLong if self.halvings < MOST_HALVINGS => {
                (self.halvings, self.images) = (self.halvings + 1, false);
            }
            Complaint::CapField if !self.other_cap_field => self.other_cap_field = true,
            Complaint::TooLong | Complaint::CapField => return false,
            Complaint::Images if had_images => self.images = false,
            Complaint::Tools if had_tools => self.tools = false,
            Complaint::Schema if had_schema => self.schema = false,
            // It does not say what is wrong, so it gets the plainest request there is.
            _ if had_images || had_tools || had_schema => {
                (self.images, self.tools, self.schema) = (false, false, false)
            }
            _ => return false,
        }
        true
    }
}
