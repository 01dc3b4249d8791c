UPDATE topics SET claimable = false;
