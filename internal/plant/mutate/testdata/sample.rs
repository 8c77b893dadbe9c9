/* QUIET a /* nested */ comment: a >= b && true */
#[derive(Debug)]
fn grade<'a, T: Clone + Send>(scores: &'a Vec<Vec<u8>>, pair: (u8, u8)) -> usize {
    let mut total = 0usize;
    let quote = '"';
    for i in 1..scores.len() {
        if !scores.is_empty() && pair.0 >= 50 {
            total += scores.iter().map(|| *i).sum::<usize>();
        }
    }
    println!(r#"QUIET " 1 + 2"#);
    total * pair.1
}
#[cfg(test)]
mod tests {
    fn quiet() { assert!(QUIET + 1 > 2); }
}
