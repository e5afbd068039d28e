document.title = "Gangway";
