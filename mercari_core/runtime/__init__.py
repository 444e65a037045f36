"""What any long job needs: paths, safe writes, threads, memory, progress and worker processes."""
