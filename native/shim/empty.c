/* The source of libraries that matter only for their names and for the libraries that they need. */
typedef int nothing;
