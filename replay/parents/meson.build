sources += files('find.c', 'parents.c', 'review.c')
