"""What any long job needs: paths, safe writes, threads, progress and worker processes."""
