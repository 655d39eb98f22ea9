//! Values under small numbers, which are used again.

pub struct Slab<T> {
    entries: Vec<Option<T>>,
    free: Vec<u32>,
}

impl<T> Default for Slab<T> {
    fn default() -> Self {
        Slab { entries: Vec::new(), free: Vec::new() }
    }
}

impl<T> Slab<T> {
    pub fn insert(&mut self, value: T) -> u32 {
        let key = self.free.pop().unwrap_or_else(|| {
            self.entries.push(None);
            self.entries.len() as u32 - 1
        });
        self.entries[key as usize] = Some(value);
        key
    }

    pub fn get(&mut self, key: u32) -> &mut T {
        self.entries[key as usize].as_mut().expect("the key is in use")
    }

    pub fn remove(&mut self, key: u32) -> T {
        let value = self.entries[key as usize].take().expect("the key is in use");
        self.free.push(key);
        value
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.entries.iter().flatten()
    }
}
