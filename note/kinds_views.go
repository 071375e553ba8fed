package note

// Hindsight says that a finished log's blanks were estimated from later rows' inputs too.
const Hindsight Kind = "hindsight"
