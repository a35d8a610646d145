//! Places in a pack's lists. Each has a type of its own, so that it indexes no list of other things.

/// Declares the key of a `TiVec`. Keys are ordered as their list is.
macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);

        impl $name {
            pub const fn new(number: usize) -> Self {
                Self(number as u32)
            }

            /// How many items come before it.
            pub const fn number(self) -> usize {
                self.0 as usize
            }
        }

        impl From<usize> for $name {
            fn from(number: usize) -> Self {
                Self::new(number)
            }
        }

        impl From<$name> for usize {
            fn from(key: $name) -> Self {
                key.number()
            }
        }
    };
}

pub(crate) use index_type;

index_type! {
    /// One of a pack's tools.
    ToolId
}

index_type! {
    /// One of a pack's entities.
    EntityId
}

index_type! {
    /// One of a pack's kinds of value.
    KindId
}

index_type! {
    /// One of a pack's links.
    LinkId
}

index_type! {
    /// One of a pack's errands.
    ErrandId
}

index_type! {
    /// One of the things that the assistant of a pack's errands has to find out.
    FindId
}

index_type! {
    /// One of a pack's rules.
    RuleId
}

index_type! {
    /// One of a tool's parameters. A filter's are the same as its search's.
    ParameterId
}

index_type! {
    /// One of the columns of an entity or a table. A user's table has those of its entity.
    ColumnId
}

impl ColumnId {
    /// The column that names a table's rows.
    pub const FIRST: Self = Self(0);
}
