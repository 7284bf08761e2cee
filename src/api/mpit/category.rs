//! Categories of variables and events (MPI 5.0, §15.3.9).

use super::{put_optional, put_optional_text};
use crate::api::prelude::*;
use crate::mpit::{Category, Registry};

unsafe fn put_indices(members: Vec<c_int>, len: c_int, indices: *mut c_int) -> Result {
    let count = length!(len)?.min(members.len());
    array!(mut indices, count).map(|indices| indices.copy_from_slice(&members[..count]))
}

/// The number of categories.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_category_get_num(num_cat: *mut c_int) -> c_int {
    tool_call!(T_category_get_num(num_cat) => put!(num_cat, Category::all().len() as c_int))
}

/// Finds a category by name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_category_get_index(name: *const c_char, cat_index: *mut c_int) -> c_int {
    tool_call!(T_category_get_index(name, cat_index) => put!(cat_index, Category::find_index(&text!(name)?)?))
}

/// Describes a category.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_category_get_info(
    cat_index: c_int, name: *mut c_char, name_len: *mut c_int, desc: *mut c_char, desc_len: *mut c_int,
    num_cvars: *mut c_int, num_pvars: *mut c_int, num_categories: *mut c_int,
) -> c_int {
    tool_call!(T_category_get_info(
        cat_index, name, name_len, desc, desc_len, num_cvars, num_pvars, num_categories
    ) => {
        let category = Category::get(cat_index)?;
        put_optional_text(name, name_len, category.name());
        put_optional_text(desc, desc_len, category.description);
        put_optional(num_cvars, category.list_cvars().len() as c_int);
        put_optional(num_pvars, category.list_pvars().len() as c_int);
        put_optional(num_categories, category.list_categories().len() as c_int);
        Ok(())
    })
}

/// The number of events in a category.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_category_get_num_events(cat_index: c_int, num_events: *mut c_int) -> c_int {
    tool_call!(T_category_get_num_events(cat_index, num_events) =>
        put!(num_events, Category::get(cat_index)?.list_events().len() as c_int))
}

/// The control variables in a category.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_category_get_cvars(cat_index: c_int, len: c_int, indices: *mut c_int) -> c_int {
    tool_call!(T_category_get_cvars(cat_index, len, indices) =>
        put_indices(Category::get(cat_index)?.list_cvars(), len, indices))
}

/// The performance variables in a category.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_category_get_pvars(cat_index: c_int, len: c_int, indices: *mut c_int) -> c_int {
    tool_call!(T_category_get_pvars(cat_index, len, indices) =>
        put_indices(Category::get(cat_index)?.list_pvars(), len, indices))
}

/// The events in a category.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_category_get_events(cat_index: c_int, len: c_int, indices: *mut c_int) -> c_int {
    tool_call!(T_category_get_events(cat_index, len, indices) =>
        put_indices(Category::get(cat_index)?.list_events(), len, indices))
}

/// The categories in a category.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_category_get_categories(cat_index: c_int, len: c_int, indices: *mut c_int) -> c_int {
    tool_call!(T_category_get_categories(cat_index, len, indices) =>
        put_indices(Category::get(cat_index)?.list_categories(), len, indices))
}

/// The category update number. Always 0, because the categories are fixed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMPI_T_category_changed(update_number: *mut c_int) -> c_int {
    tool_call!(T_category_changed(update_number) => put!(update_number, 0))
}
