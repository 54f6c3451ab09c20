//! Parameters with their PostgreSQL types, which an unnamed statement must be told.

use tokio_postgres::types::{Json, Type};

macro_rules! params {
    ($($value:expr),* $(,)?) => {
        &[$((&$value as &(dyn tokio_postgres::types::ToSql + Sync), $crate::db::params::type_of(&$value))),*]
    };
}

pub fn type_of<T: Typed>(_: &T) -> Type {
    T::TYPE
}

pub trait Typed {
    const TYPE: Type;
    const ARRAY: Type;
}

macro_rules! typed {
    ($([$($generic:tt)*] $rust:ty => $single:expr, $array:expr;)*) => {$(
        impl<$($generic)*> Typed for $rust {
            const TYPE: Type = $single;
            const ARRAY: Type = $array;
        }
    )*};
}

typed! {
    [] bool => Type::BOOL, Type::BOOL_ARRAY;
    [] i32 => Type::INT4, Type::INT4_ARRAY;
    [] i64 => Type::INT8, Type::INT8_ARRAY;
    [] f64 => Type::FLOAT8, Type::FLOAT8_ARRAY;
    [] str => Type::TEXT, Type::TEXT_ARRAY;
    [] String => Type::TEXT, Type::TEXT_ARRAY;
    [] [u8] => Type::BYTEA, Type::BYTEA_ARRAY;
    [] Vec<u8> => Type::BYTEA, Type::BYTEA_ARRAY;
    [const N: usize] [u8; N] => Type::BYTEA, Type::BYTEA_ARRAY;
    [T] Json<T> => Type::JSON, Type::JSON_ARRAY;
    [T: Typed + ?Sized] &T => T::TYPE, T::ARRAY;
    [T: Typed] Option<T> => T::TYPE, T::ARRAY;
    [T: Typed] Vec<T> => T::ARRAY, T::ARRAY;
}
